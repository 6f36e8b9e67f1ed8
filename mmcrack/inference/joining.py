"""Joining the pieces of one crack across short gaps."""

from dataclasses import dataclass

import cv2
import numpy as np

_ALIGNED_GAP_PX = 20  # pieces that point at each other are joined over this much, whatever lies between
_LONGEST_GAP_PX = 64  # and over this much where the line can be seen
_TIP_PX = 16  # the end of a piece that gives its direction
_AHEAD, _NOT_BEHIND = 0.8, 0.3  # cosines
_LEAST_DARKNESS = 0.035  # of the surface's brightness
_BOWS = np.linspace(-0.3, 0.3, 13)  # how far the tried curves stray from the straight line, over its length
_BRIDGE_PX = 2


@dataclass(frozen=True)
class _Gap:
    length: float
    pieces: tuple[int, int]
    ends: np.ndarray  # (2, 2): the nearest (x, y) of each piece


def bridge_gaps(marked: np.ndarray, outlines: list[np.ndarray], image: np.ndarray, probability: np.ndarray) -> bool:
    """Draw a line on the uint8 mask across each gap that a crack runs through. Returns whether there was one.

    Args:
        outlines: the (N, 2) outline of each of its pieces.
        image: the RGB photograph.
    """
    group = np.arange(len(outlines))
    joined = False
    for gap in sorted(_gaps(outlines), key=lambda gap: gap.length):
        first, second = group[list(gap.pieces)]
        if first != second and (path := _crossing(gap, outlines, image, probability)) is not None:
            cv2.polylines(marked, [np.rint(path).astype(np.int32)], False, (1,), _BRIDGE_PX)
            group[group == second], joined = first, True
    return joined


def _gaps(outlines: list[np.ndarray]) -> list[_Gap]:
    """The narrowest place between each two pieces that are near enough."""
    low = np.array([outline.min(axis=0) for outline in outlines]) - _LONGEST_GAP_PX
    high = np.array([outline.max(axis=0) for outline in outlines]) + _LONGEST_GAP_PX
    extent = (high - low - 2 * _LONGEST_GAP_PX).max(axis=1)

    def near(piece: int, other: int) -> np.ndarray:
        points = outlines[piece][::2]
        return points[((points >= low[other]) & (points <= high[other])).all(axis=1)].astype(np.float32)

    gaps = []
    for first in range(len(outlines)):
        apart = np.maximum(low[first] - high[:first], low[:first] - high[first]).max(axis=1) + 2 * _LONGEST_GAP_PX
        # A gap may not be much longer than the shorter piece, or specks would be strung into a crack.
        reach = np.minimum(1.5 * np.minimum(extent[first], extent[:first]) + 4, _LONGEST_GAP_PX)
        for second in np.flatnonzero(apart <= reach).tolist():
            if len(here := near(first, second)) and len(there := near(second, first)):
                distances, nearest = cv2.batchDistance(here, there, cv2.CV_32F, normType=cv2.NORM_L2, K=1)
                if distances[best := distances.argmin(), 0] <= reach[second]:
                    ends = np.stack([here[best], there[nearest[best, 0]]])
                    gaps.append(_Gap(float(distances[best, 0]), (first, second), ends))
    return gaps


def _crossing(gap: _Gap, outlines: list[np.ndarray], image: np.ndarray, probability: np.ndarray) -> np.ndarray | None:
    """The (N, 2) course of the crack across the gap, or None if the two pieces are not one crack."""
    along = (gap.ends[1] - gap.ends[0]) / gap.length
    first, second = (_pointing(outlines[piece], end) for piece, end in zip(gap.pieces, gap.ends, strict=True))
    aims = sorted([first @ along, -second @ along])
    if aims[1] < _NOT_BEHIND:  # two cracks that pass each other
        return None
    steps, across = np.linspace(0, 1, int(gap.length / 2) + 3)[:, None], along[::-1] * [-1, 1]
    curves = gap.ends[0] + gap.length * (steps * along + _BOWS[:, None, None] * 4 * steps * (1 - steps) * across)
    centre, left, right = (_read(image, curves + side * across).mean(axis=2) for side in (0, -4, 4))
    darkness = (np.minimum(left, right) - centre) / (np.minimum(left, right) + 10)
    shown = np.median(darkness, axis=1) + _read(probability, curves[:, 1:-1]).mean(axis=1) - 0.03 * np.abs(_BOWS)
    is_lined_up = aims[0] > _AHEAD and gap.length <= _ALIGNED_GAP_PX
    if is_lined_up or (shown.max() > _LEAST_DARKNESS and (aims[1] > _AHEAD or gap.length <= _ALIGNED_GAP_PX)):
        return curves[shown.argmax()]
    return None


def _pointing(outline: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The unit direction in which a piece runs out at `end`. It is 0 if the piece passes by without ending."""
    offsets = end - outline
    outward = offsets[np.abs(offsets).max(axis=1) <= _TIP_PX]
    mean = outward.mean(axis=0)
    length = float(np.hypot(*mean))
    return mean / length if length > 0.6 * np.hypot(*outward.T).mean() else np.zeros(2)


def _read(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(np.rint(points).astype(int), -1, 0)
    return picture[y.clip(0, len(picture) - 1), x.clip(0, picture.shape[1] - 1)].astype(np.float32)
