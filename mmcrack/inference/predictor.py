"""`Predictor`, the Python interface for finding cracks with an exported model."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from mmcrack import zoo
from mmcrack.errors import InputError
from mmcrack.images import check_size, read_picture
from mmcrack.inference.masking import confidence_map
from mmcrack.inference.multiscale import predict_multiscale
from mmcrack.inference.result import Result
from mmcrack.inference.runtime import OnnxModel
from mmcrack.inference.tiling import predict_tiled
from mmcrack.pixel_values import fill_missing

if TYPE_CHECKING:
    from mmcrack.sources.video import VideoReader

_LEAST_CONTRAST = 4  # grey levels
_MOST_TILES_AT_ONCE = 8


class Predictor:
    """Finds cracks with an exported model. One predictor may be used from several threads.

    Args:
        model: a bundled model's name, an ONNX file from `mmcrack export`, or a work folder that holds one.
        threshold: the probability above which a pixel is crack; the model's own by default.
        threads: how many cores one call may use; all of them by default.
        shared: set this if many pictures will be predicted at once. Each tile then runs on one core.
    """

    def __init__(
        self,
        model: str | Path = zoo.DEFAULT,
        threshold: float | None = None,
        threads: int | None = None,
        *,
        shared: bool = False,
    ) -> None:
        self.model = OnnxModel(model, 1 if shared else threads)
        self._tiles_at_once = min(threads or cv2.getNumberOfCPUs(), _MOST_TILES_AT_ONCE)
        self.threshold = self.model.info.threshold if threshold is None else threshold
        if not 0 <= self.threshold < 1:
            raise InputError(f"The threshold must be from 0 to below 1, not {threshold}.")

    def predict(self, picture: str | Path | np.ndarray, valid: np.ndarray | None = None) -> Result:
        """Find the cracks in a file, or in an (H, W, 3) RGB uint8 array.

        `valid` is the (H, W) mask of an array's pixels that hold data. For a file, its transparency is used instead.
        """
        image, valid = read_picture(picture) if isinstance(picture, str | Path) else (np.asarray(picture), valid)
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise InputError(f"Expected an RGB uint8 array of shape (H, W, 3), not {image.dtype} of {image.shape}.")
        check_size("The array", image.shape[1], image.shape[0])
        if valid is None or valid.all():
            probability = self._probability(image)
        else:
            image, near_missing = fill_missing(image, valid)
            probability = self._probability(image) * ~near_missing
        confidence = confidence_map(probability, image, self.threshold, self.model.info.calibration)
        return Result(image, probability, confidence > 0, confidence)

    def stream(
        self, source: str | Path | int, every: int = 1, max_size: int | None = None
    ) -> Generator[Result, None, None]:
        """Yield a result for each frame of a video file, a stream's address, or a camera's number.

        If a live source is faster than the caller, its old frames are dropped. If the source ends too early, an
        `InputError` is raised after the last good frame.

        Args:
            every: take every nth frame.
            max_size: shrink frames so that neither side is longer.
        """
        from mmcrack.sources.video import VideoReader  # PyAV is slow to import

        with VideoReader(source, every, max_size) as video:
            yield from self.predict_frames(video)

    def predict_frames(self, video: "VideoReader") -> Generator[Result, None, None]:
        """Yield a result for each frame of an open `VideoReader`."""
        for frame in video:
            result = self.predict(frame.image)
            result.frame, result.time, result.dropped = frame.number, frame.time, video.dropped
            result.zoom = video.zoom
            yield result

    def _probability(self, image: np.ndarray) -> np.ndarray:
        """Return the (H, W) crack probabilities. The picture is stretched or tiled, as the model's metadata says."""
        info = self.model.info
        if info.stretch_to and max(image.shape[:2]) <= 2 * max(info.stretch_to):
            stretched = cv2.resize(image, info.stretch_to, interpolation=cv2.INTER_CUBIC)
            return cv2.resize(self._predict_unless_blank(stretched), image.shape[1::-1], interpolation=cv2.INTER_LINEAR)

        def in_tiles(picture: np.ndarray) -> np.ndarray:
            return predict_tiled(
                picture, self._predict_unless_blank, info.working_size, info.overlap, self._tiles_at_once
            )

        has_spare_core = self._tiles_at_once > 1 and max(image.shape[:2]) <= info.working_size
        return predict_multiscale(image, in_tiles, self.threshold, info.enlarge_up_to, has_spare_core)

    def _predict_unless_blank(self, image: np.ndarray) -> np.ndarray:
        """Run the model, or return zeros if the picture is blank.

        A network that normalises its input, as SCRWKV does, would find cracks in a blank frame's faint noise.
        """
        darkest, lightest, *_ = cv2.minMaxLoc(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        return np.zeros(image.shape[:2], np.float32) if lightest - darkest < _LEAST_CONTRAST else self.model(image)
