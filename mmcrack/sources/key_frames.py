"""Choosing a video's key frames: sharp frames that overlap, and together show all that the video shows.

The video is split into segments, in each of which the camera moves only a little. The sharpest frame of a segment is
its key frame.
"""

import cv2
import numpy as np

from mmcrack.sources.video import Frame

_THUMBNAIL_PX = 96
_TRAVEL = 0.2  # how far the view may move in one segment, as a share of the frame
_EDGE_TRAVEL = 0.03  # the same at the video's start and end, whose edges no other segment covers
_LEAST_RESPONSE = 0.25  # of the phase correlation: below it, the view has turned or changed
_LEAST_CHANGE = 2  # grey levels
_SHORTEST_S, _LONGEST_S = 0.15, 30


class _Segment:
    """A run of frames that show nearly the same view as the first of them. Only the sharpest is kept."""

    def __init__(self, frame: Frame, thumbnail: np.ndarray, sharpness: float, travel: float) -> None:
        self.start, self.thumbnail, self.travel = frame.time, thumbnail, travel
        self.best, self.sharpness = frame, sharpness

    def take(self, frame: Frame, thumbnail: np.ndarray, sharpness: float) -> bool:
        """Add the frame, unless it shows another view or the segment is too long. Return whether it was added."""
        elapsed = frame.time - self.start
        if elapsed > _LONGEST_S:
            return False
        if np.abs(thumbnail - self.thumbnail).mean() > _LEAST_CHANGE:
            window = cv2.createHanningWindow(thumbnail.shape, cv2.CV_32F)
            shift, response = cv2.phaseCorrelate(self.thumbnail * window, thumbnail * window)
            has_moved = np.hypot(*shift) > self.travel * _THUMBNAIL_PX
            is_other_view = has_moved if response > _LEAST_RESPONSE else elapsed > _SHORTEST_S
            if is_other_view:
                return False
        if sharpness > self.sharpness:
            self.best, self.sharpness = frame, sharpness
        return True


class KeyFrames:
    """Chooses key frames. Give it every frame in order, and then call `finish`. It holds at most two frames."""

    def __init__(self) -> None:
        self._segment: _Segment | None = None
        self._latest: _Segment | None = None

    def add(self, frame: Frame) -> list[Frame]:
        """Take the next frame. Return the key frame of the segment that has just ended, or an empty list."""
        grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)
        while min(grey.shape) > 500:
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        sharpness = float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item())
        thumbnail = cv2.resize(grey, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
        seen = frame, thumbnail - thumbnail.mean(), sharpness
        if not (self._latest and self._latest.take(*seen)):
            self._latest = _Segment(*seen, _EDGE_TRAVEL)
        if self._segment and self._segment.take(*seen):
            return []
        ended, self._segment = self._segment, _Segment(*seen, _TRAVEL if self._segment else _EDGE_TRAVEL)
        return [ended.best] if ended else []

    def finish(self) -> list[Frame]:
        """Return the last key frames."""
        best = {segment.best.number: segment.best for segment in (self._segment, self._latest) if segment}
        return [best[number] for number in sorted(best)]
