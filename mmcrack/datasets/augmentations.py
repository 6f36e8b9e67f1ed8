"""Transforms that paint on training crops what the public sets lack, and that imitate a poor camera."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from mmcrack.synthetic.canvas import Canvas
from mmcrack.synthetic.clutter import add_clutter
from mmcrack.synthetic.cracks import add_crack
from mmcrack.synthetic.surfaces import add_masonry


def seeded_generator() -> np.random.Generator:
    """Make a random generator, seeded from NumPy's global one. The sampler seeds that for each sample."""
    return np.random.default_rng(np.random.randint(2**31))


@TRANSFORMS.register_module()
class PaintScene(BaseTransform):
    """Paints masonry, cracks and clutter, each with its own chance.

    Args:
        chances: of `masonry`, `crack` and `clutter`. A sample's `paint` entry overrides them.
        smooth_cracks: the share of painted cracks that are smooth curves. If there are any, no cables are painted,
            since nothing would tell the two apart.
    """

    def __init__(self, chances: dict | None = None, smooth_cracks: float = 0.0) -> None:
        self.chances, self.smooth_cracks = chances or {}, smooth_cracks

    def transform(self, results: dict) -> dict:
        image = cv2.cvtColor(results["img"], cv2.COLOR_BGR2RGB).astype(np.float32)
        canvas = Canvas(image, results["gt_seg_map"].copy(), seeded_generator())
        chances = results.get("paint", self.chances)
        cracked = canvas.chance(chances.get("crack", 0))
        if canvas.chance(chances.get("masonry", 0)):
            in_joints = cracked and canvas.chance(0.7)
            add_masonry(canvas, in_joints)
            if cracked and not in_joints:
                add_crack(canvas, canvas.log_uniform(1.5, 10), depth=canvas.rng.uniform(0.55, 0.95))
        elif cracked and self.smooth_cracks and canvas.chance(self.smooth_cracks):
            add_crack(canvas, canvas.log_uniform(1.5, 14), canvas.rng.uniform(0.5, 0.95), smooth=True)
        elif cracked:
            add_crack(canvas, canvas.log_uniform(0.7, 3) if canvas.chance(0.7) else canvas.log_uniform(3, 50))
        for _ in range(canvas.rng.binomial(2, chances.get("clutter", 0))):
            add_clutter(canvas, cables=not self.smooth_cracks)
        return results | dict(img=cv2.cvtColor(canvas.pixels(), cv2.COLOR_RGB2BGR), gt_seg_map=canvas.label)


@TRANSFORMS.register_module()
class RandomCamera(BaseTransform):
    """Exposure, tone curve, white balance, focus, shake, sensor noise and compression."""

    def transform(self, results: dict) -> dict:
        rng, image = seeded_generator(), results["img"]
        if rng.random() < 0.2:
            image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.5))
        elif rng.random() < 0.1:
            dx, dy = np.rint(rng.uniform(-4, 4, 2)).astype(int).tolist()
            streak = cv2.line(np.zeros((9, 9), np.float32), (4 - dx, 4 - dy), (4 + dx, 4 + dy), (1,))
            image = cv2.filter2D(image, -1, streak / streak.sum())
        elif rng.random() < 0.15:
            image = cv2.addWeighted(image, 1.8, cv2.GaussianBlur(image, (0, 0), 1.2), -0.8, 0)
        if rng.random() < 0.08:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        tone = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.2))
        gain, haze = np.exp(rng.normal(-0.05, 0.17) + rng.normal(0, 0.04, 3)), rng.uniform(-0.08, 0.16)
        curves = (255 * (haze + (1 - haze) * tone * gain)).clip(0, 255).astype(np.uint8)
        image = cv2.LUT(image, curves[None])
        if rng.random() < 0.2:
            grain = rng.standard_normal((*image.shape[:2], 1), dtype=np.float32) * rng.uniform(1, 6)
            image = (image + grain).clip(0, 255).astype(np.uint8)
        if rng.random() < 0.3:
            packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 92))])[1]
            image = cv2.imdecode(packed, cv2.IMREAD_COLOR)
        return results | dict(img=image)
