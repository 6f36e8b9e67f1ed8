"""The result of a prediction."""

from dataclasses import dataclass, field

import numpy as np

from mmcrack.measure import Crack, measure_mask


@dataclass(eq=False)
class Result:
    """The prediction for one picture or video frame.

    Attributes:
        image: (H, W, 3) RGB uint8, upright.
        probability: (H, W) float32, from 0 to 1.
        mask: (H, W) bool.
        confidence: (H, W) uint8: on each crack, how likely it is to be real, with 255 for certain.
        frame: the frame's number in its video, from 0.
        time: the frame's seconds from the start.
        dropped: how many frames of a live source have been dropped so far.
        zoom: the size of `image` divided by the source's. It is below 1 for a frame shrunk by `max_size`.
    """

    image: np.ndarray = field(repr=False)
    probability: np.ndarray = field(repr=False)
    mask: np.ndarray = field(repr=False)
    confidence: np.ndarray = field(repr=False)
    frame: int | None = None
    time: float | None = None
    dropped: int = 0
    zoom: float = 1.0

    def measure(self, mm_per_px: float | None = None, marker_mm: float | None = None) -> list[Crack]:
        """Measure the cracks, with their widths refined on the picture, and return them widest first.

        `mm_per_px` is the scale of the source, before any shrinking. See `measure_mask`.
        """
        return measure_mask(self.mask, self.image, self.image_scale(mm_per_px), marker_mm, self.confidence)

    def image_scale(self, mm_per_px: float | None) -> float | None:
        """Convert the source's millimetres per pixel to those of `image`."""
        return mm_per_px and mm_per_px / self.zoom
