"""Joining the pieces of one crack across short gaps."""

from dataclasses import dataclass

import cv2
import numpy as np

_ALIGNED_GAP_PX = 20  # pieces that point at each other are joined across this gap, even with no visible line
_LONGEST_GAP_PX = 64  # the longest gap that is joined where a line is visible in it
_TIP_PX = 16  # the length, at the end of a piece, from which its direction is taken
_AHEAD, _NOT_BEHIND = 0.8, 0.3  # cosines of the angle between a piece's direction and the gap
_LEAST_DARKNESS = 0.035  # as a share of the surface's brightness
_BENDS = np.linspace(-0.3, 0.3, 13)  # how far each tried curve bends away from the straight line, in gap lengths
_BRIDGE_PX = 2


@dataclass(frozen=True)
class _Gap:
    """The narrowest place between two pieces of the mask."""

    length: float
    pieces: tuple[int, int]
    ends: np.ndarray  # (2, 2): the nearest (x, y) of each piece


def bridge_gaps(marked: np.ndarray, outlines: list[np.ndarray], image: np.ndarray, probability: np.ndarray) -> bool:
    """Draw a line on the uint8 mask across each gap that a crack runs through. Return whether any was drawn.

    Args:
        outlines: the (N, 2) outline of each connected piece of the mask.
        image: the RGB photograph.
    """
    group = np.arange(len(outlines))
    joined = False
    for gap in sorted(_gaps(outlines), key=lambda gap: gap.length):
        first, second = group[list(gap.pieces)]
        if first != second and (path := _path_across(gap, outlines, image, probability)) is not None:
            cv2.polylines(marked, [np.rint(path).astype(np.int32)], False, (1,), _BRIDGE_PX)
            group[group == second], joined = first, True
    return joined


def _gaps(outlines: list[np.ndarray]) -> list[_Gap]:
    """Find the narrowest gap between each two pieces that are near enough to be joined."""
    low = np.array([outline.min(axis=0) for outline in outlines]) - _LONGEST_GAP_PX
    high = np.array([outline.max(axis=0) for outline in outlines]) + _LONGEST_GAP_PX
    extent = (high - low - 2 * _LONGEST_GAP_PX).max(axis=1)

    def near(piece: int, other: int) -> np.ndarray:
        points = outlines[piece][::2]
        return points[((points >= low[other]) & (points <= high[other])).all(axis=1)].astype(np.float32)

    gaps = []
    for first in range(len(outlines)):
        apart = np.maximum(low[first] - high[:first], low[:first] - high[first]).max(axis=1) + 2 * _LONGEST_GAP_PX
        # A gap may not be much longer than the shorter piece, or specks would be joined into a crack.
        reach = np.minimum(1.5 * np.minimum(extent[first], extent[:first]) + 4, _LONGEST_GAP_PX)
        for second in np.flatnonzero(apart <= reach).tolist():
            if len(here := near(first, second)) and len(there := near(second, first)):
                distances, nearest = cv2.batchDistance(here, there, cv2.CV_32F, normType=cv2.NORM_L2, K=1)
                if distances[best := distances.argmin(), 0] <= reach[second]:
                    ends = np.stack([here[best], there[nearest[best, 0]]])
                    gaps.append(_Gap(float(distances[best, 0]), (first, second), ends))
    return gaps


def _path_across(
    gap: _Gap, outlines: list[np.ndarray], image: np.ndarray, probability: np.ndarray
) -> np.ndarray | None:
    """Return the (N, 2) path of the crack across the gap, or None if the two pieces are not one crack."""
    along = (gap.ends[1] - gap.ends[0]) / gap.length
    first, second = (_end_direction(outlines[piece], end) for piece, end in zip(gap.pieces, gap.ends, strict=True))
    cosines = sorted([first @ along, -second @ along])
    if cosines[1] < _NOT_BEHIND:  # two cracks that pass each other
        return None
    steps, across = np.linspace(0, 1, int(gap.length / 2) + 3)[:, None], along[::-1] * [-1, 1]
    curves = gap.ends[0] + gap.length * (steps * along + _BENDS[:, None, None] * 4 * steps * (1 - steps) * across)
    centre, left, right = (_values_at(image, curves + side * across).mean(axis=2) for side in (0, -4, 4))
    darkness = (np.minimum(left, right) - centre) / (np.minimum(left, right) + 10)
    visibility = (
        np.median(darkness, axis=1) + _values_at(probability, curves[:, 1:-1]).mean(axis=1) - 0.03 * np.abs(_BENDS)
    )
    is_lined_up = cosines[0] > _AHEAD and gap.length <= _ALIGNED_GAP_PX
    if is_lined_up or (visibility.max() > _LEAST_DARKNESS and (cosines[1] > _AHEAD or gap.length <= _ALIGNED_GAP_PX)):
        return curves[visibility.argmax()]
    return None


def _end_direction(outline: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the unit direction in which a piece points at `end`, or zeros if the piece does not end there."""
    offsets = end - outline
    outward = offsets[np.abs(offsets).max(axis=1) <= _TIP_PX]
    mean = outward.mean(axis=0)
    length = float(np.hypot(*mean))
    return mean / length if length > 0.6 * np.hypot(*outward.T).mean() else np.zeros(2)


def _values_at(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the picture's values at the pixels nearest to the (x, y) points."""
    x, y = np.moveaxis(np.rint(points).astype(int), -1, 0)
    return picture[y.clip(0, len(picture) - 1), x.clip(0, picture.shape[1] - 1)].astype(np.float32)
