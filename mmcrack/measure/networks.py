"""Telling a network of closed cells, such as alligator or map cracking, from a crack with branches."""

import cv2
import numpy as np

from mmcrack.measure.trace import Trace

_FEWEST_CELLS = 3
_SMALLEST_CELL = 4  # in crack widths each way: a smaller loop only goes round a stone
_SMALLEST_CELL_PX = 12
_LARGEST_SKETCH_PX = 1500


def network_outlines(trace: Trace) -> list[np.ndarray]:
    """Find the (N, 2) outline of each patch of closed cells. There are none unless the crack is a network."""
    if len(trace.lines) < 2 * _FEWEST_CELLS:
        return []
    corner = trace.points[:, :2].min(axis=0)
    zoom = min(_LARGEST_SKETCH_PX / max(np.ptp(trace.points[:, :2], axis=0).max(), 1), 1)
    lines = [np.rint((line[:, :2] - corner) * zoom).astype(np.int32) + 3 for line in trace.lines]
    sketch = np.zeros(np.concatenate(lines).max(axis=0)[::-1] + 4, np.uint8)
    cv2.polylines(sketch, lines, False, (1,))
    contours, hierarchy = cv2.findContours(sketch, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    side = max(_SMALLEST_CELL * np.median(trace.points[:, 2]), _SMALLEST_CELL_PX) * zoom
    holes = [contours[index] for index in np.flatnonzero(hierarchy[0, :, 3] >= 0)]
    cells = [hole for hole in holes if cv2.contourArea(hole) > side**2]
    if len(cells) < _FEWEST_CELLS:
        return []
    sketch[:] = 0
    for cell in cells:
        cv2.fillPoly(sketch, [cell], (1,))
    patches = cv2.findContours(sketch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [(patch[:, 0] - 3) / zoom + corner for patch in patches]


def enclosed_area(outlines: list[np.ndarray]) -> float:
    return sum(cv2.contourArea((outline - outline[0]).astype(np.float32)) for outline in outlines)
