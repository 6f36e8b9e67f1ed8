"""Cracks as SVG paths, for the report and the review. The pixel (0, 0) covers the square from (0, 0) to (1, 1)."""

from collections import defaultdict

import cv2
import numpy as np

from mmcrack.measure.cracks import Crack
from mmcrack.measure.trace import runs
from mmcrack.measure.width_classes import WidthClasses

_PROFILE_BARS = 40


def path_of(points: np.ndarray) -> str:
    """Return path data through the (N, 2 or more) points, simplified to within half a pixel."""
    fewer = cv2.approxPolyDP(np.ascontiguousarray(points[:, :2], np.float32), 0.5, False).ravel().astype(float) + 0.5
    return "M" + " ".join(f"{value:g}" for value in fewer.round(0 if fewer.max() > 99_999 else 1).tolist())


def coloured_paths(crack: Crack, classes: WidthClasses) -> dict[str, str]:
    """Return, for each class's colour, the path data of the crack's stretches in that class."""
    paths: dict[str, str] = defaultdict(str)
    for index, points in runs(crack.trace, classes.index(crack.stretch_widths)):
        paths[classes.css_colours[index]] += path_of(points)
    return paths


def width_bar(crack: Crack) -> str:
    """Return path data for a bar across the crack's widest place, with a short stroke along the edge at each end."""
    along, middle = crack.trace.tangents[crack.widest], np.array([crack.widest_x, crack.widest_y]) + 0.5
    across, tick = along[::-1] * [-1, 1] * crack.width_max_px / 2, along * max(crack.width_max_px * 0.7, 5)
    left, right = middle - across, middle + across
    strokes = np.array([[left, right], [left - tick, left + tick], [right - tick, right + tick]])
    return "".join("M{:.2f} {:.2f} {:.2f} {:.2f}".format(*stroke) for stroke in strokes.reshape(3, 4).tolist())


def width_profile(crack: Crack, classes: WidthClasses) -> dict[str, str]:
    """Return a bar chart of the width along the crack, as path data for each colour.

    The chart is 40 wide and 20 high. The branches follow one after another.
    """
    passed = crack.stretch_lengths.cumsum()
    widths = crack.stretch_widths[
        np.searchsorted(passed, (np.arange(_PROFILE_BARS) + 0.5) / _PROFILE_BARS * passed[-1])
    ]
    widths[min(int(_PROFILE_BARS * passed[crack.widest] / (passed[-1] + 1e-9)), _PROFILE_BARS - 1)] = crack.width_max
    heights = np.rint(20 * widths / max(crack.width_max, 1e-9)).astype(int).tolist()
    bars: dict[str, str] = defaultdict(str)
    for place, (index, height) in enumerate(zip(classes.index(widths).tolist(), heights, strict=True)):
        bars[classes.css_colours[index]] += f"M{place} 0v{height}"
    return bars
