"""Loading and cropping. Pictures are BGR, as MMSegmentation's own transforms expect."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from mmcrack.datasets.cache import ArrayCache
from mmcrack.images import read_image
from mmcrack.labels import IGNORED, read_label


class _Loader(BaseTransform):
    """A transform that reads files. It keeps up to `cache_mb` of them, since decoding costs more than a step."""

    def __init__(self, cache_mb: float = 0) -> None:
        self.cache = ArrayCache(cache_mb)


@TRANSFORMS.register_module()
class LoadPhoto(_Loader):
    """Read a picture exactly as `mmcrack predict` does."""

    def transform(self, results: dict) -> dict:
        path = results["img_path"]
        image = cv2.cvtColor(self.cache.get(path, lambda: read_image(path)), cv2.COLOR_RGB2BGR)
        return results | dict(img=image, img_shape=image.shape[:2], ori_shape=image.shape[:2])


@TRANSFORMS.register_module()
class LoadCrackMask(_Loader):
    """Read a mask, however it was saved, as 0 for background and 1 for crack."""

    def transform(self, results: dict) -> dict:
        if "seg_map_path" in results:  # mmseg.apis.inference_model runs the test pipeline without one
            path = results["seg_map_path"]
            label = self.cache.get(path, lambda: read_label(path, results.get("crack_value")))
            results["gt_seg_map"], results["seg_fields"] = label.copy(), ["gt_seg_map"]
        return results


@TRANSFORMS.register_module()
class ResizeBicubic(BaseTransform):
    """Stretch the picture, and its mask if that is loaded, to `size` (width, height), as SCRWKV's recipe does."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = tuple(size)

    def transform(self, results: dict) -> dict:
        results["img"] = cv2.resize(results["img"], self.size, interpolation=cv2.INTER_CUBIC)
        results["img_shape"] = results["img"].shape[:2]
        if "gt_seg_map" in results:
            label = results["gt_seg_map"]
            smooth = cv2.resize((label == 1) * np.uint8(255), self.size, interpolation=cv2.INTER_CUBIC)
            ignored = cv2.resize(label, self.size, interpolation=cv2.INTER_NEAREST_EXACT) == IGNORED
            results["gt_seg_map"] = np.where(ignored, np.uint8(IGNORED), smooth > 127)
        return results


@TRANSFORMS.register_module()
class RandomCrackCrop(BaseTransform):
    """Cuts a square crop at a random place, angle, scale and handedness. Past its border the picture is mirrored.

    Args:
        scale: range of the enlargement, drawn evenly in its logarithm. A sample's `crop_scale` overrides it.
            None keeps to the pixel grid, with quarter turns only, which leaves one-pixel labels exact.
        near_crack: share of the crops that are placed over a crack.
        tilt: share of the crops that are seen at a slant.
        upright: neither turn nor mirror. For labels that lie to one side of their cracks, which a network can learn
            only if it is always the same side.
    """

    def __init__(
        self,
        size: int,
        scale: tuple[float, float] | None = (0.75, 1.5),
        near_crack: float = 0.7,
        upright: bool = False,
        tilt: float = 0.0,
    ) -> None:
        self.size, self.scale, self.near_crack, self.upright, self.tilt = size, scale, near_crack, upright, tilt

    def transform(self, results: dict) -> dict:
        label = results["gt_seg_map"]
        scales = results.get("crop_scale") or self.scale
        scale = np.exp(np.random.uniform(*np.log(scales))) if scales else 1.0
        centre = np.random.uniform(0, label.shape[::-1])
        if np.random.random() < self.near_crack and len(cracks := np.flatnonzero((label > 0) & (label != IGNORED))):
            row, column = divmod(np.random.choice(cracks), label.shape[1])
            centre = np.array([column, row]) + np.random.uniform(-0.4, 0.4, 2) * self.size / scale
        margin = np.minimum(0.4 * self.size / scale, np.array(label.shape[::-1]) / 2)
        centre = np.clip(centre, margin, label.shape[::-1] - margin)

        # Half of the crops stay on the pixel grid's axes, as joints and kerbs often do.
        angle = np.random.uniform(0, 360) if scales and np.random.random() < 0.5 else 90 * np.random.randint(4)
        linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * [np.random.choice([-1, 1]), 1]
        linear = scale * np.eye(2) if self.upright else linear
        if self.tilt and np.random.random() < self.tilt:
            squeeze = np.random.uniform(0.65, 1)
            linear = np.array([[1 / squeeze**0.5, np.random.normal(0, 0.2)], [0, squeeze]]) @ linear
        matrix = np.column_stack([linear, (self.size - 1) / 2 - linear @ centre])
        matrix = matrix if scales else matrix.round()
        for key, interpolation in (("img", cv2.INTER_LINEAR), ("gt_seg_map", cv2.INTER_NEAREST)):
            results[key] = cv2.warpAffine(
                results[key],
                matrix,
                (self.size, self.size),
                flags=interpolation,
                borderMode=cv2.BORDER_REFLECT,
            )
        return results | dict(img_shape=(self.size, self.size))


@TRANSFORMS.register_module()
class RandomBlur(BaseTransform):
    """Applies a Gaussian blur, with probability `prob`, of a width in pixels drawn from `sigma`."""

    def __init__(self, prob: float = 0.5, sigma: tuple[float, float] = (0.3, 1.5)) -> None:
        self.prob, self.sigma = prob, sigma

    def transform(self, results: dict) -> dict:
        if np.random.random() < self.prob:
            results["img"] = cv2.GaussianBlur(results["img"], (0, 0), np.random.uniform(*self.sigma))
        return results
