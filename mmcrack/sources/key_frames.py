"""Choosing the frames of a video that stand for it: sharp ones, which overlap and together show all that it shows."""

import cv2
import numpy as np

from mmcrack.sources.video import Frame

_THUMBNAIL_PX = 96
_TRAVEL = 0.2  # of the frame: how far the view moves in one stretch of the video
_EDGE_TRAVEL = 0.03  # the same at its start and end, which no other stretch covers
_LEAST_RESPONSE = 0.25  # of the phase correlation: below it, the view has turned or changed
_LEAST_CHANGE = 2  # grey levels
_SHORTEST_S, _LONGEST_S = 0.15, 30


class _Stretch:
    """Frames that show nearly the same view as their first. Only the sharpest is kept."""

    def __init__(self, frame: Frame, thumbnail: np.ndarray, sharpness: float, travel: float) -> None:
        self.start, self.thumbnail, self.travel = frame.time, thumbnail, travel
        self.best, self.sharpness = frame, sharpness

    def take(self, frame: Frame, thumbnail: np.ndarray, sharpness: float) -> bool:
        """Add the frame, unless it shows another view."""
        elapsed = frame.time - self.start
        if elapsed > _LONGEST_S:
            return False
        if np.abs(thumbnail - self.thumbnail).mean() > _LEAST_CHANGE:
            window = cv2.createHanningWindow(thumbnail.shape, cv2.CV_32F)
            shift, response = cv2.phaseCorrelate(self.thumbnail * window, thumbnail * window)
            if np.hypot(*shift) > self.travel * _THUMBNAIL_PX if response > _LEAST_RESPONSE else elapsed > _SHORTEST_S:
                return False
        if sharpness > self.sharpness:
            self.best, self.sharpness = frame, sharpness
        return True


class KeyFrames:
    """Give it every frame in order, and then call `finish`. It holds at most two frames."""

    def __init__(self) -> None:
        self._stretch: _Stretch | None = None
        self._latest: _Stretch | None = None

    def add(self, frame: Frame) -> list[Frame]:
        """Returns the key frame of a stretch that has just ended, if one has."""
        grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)
        while min(grey.shape) > 500:
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        sharpness = float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item())
        thumbnail = cv2.resize(grey, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
        seen = frame, thumbnail - thumbnail.mean(), sharpness
        if not (self._latest and self._latest.take(*seen)):
            self._latest = _Stretch(*seen, _EDGE_TRAVEL)
        if self._stretch and self._stretch.take(*seen):
            return []
        ended, self._stretch = self._stretch, _Stretch(*seen, _TRAVEL if self._stretch else _EDGE_TRAVEL)
        return [ended.best] if ended else []

    def finish(self) -> list[Frame]:
        """Returns the last key frames."""
        best = {stretch.best.number: stretch.best for stretch in (self._stretch, self._latest) if stretch}
        return [best[number] for number in sorted(best)]
