"""Cracks drawn on their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmcrack.measure.cracks import Crack
from mmcrack.measure.trace import runs
from mmcrack.measure.width_classes import WidthClasses

_MOST_NUMBERS = 100  # only the widest cracks are numbered, as more numbers would hide the picture
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_THICKEST = 1000


def draw_cracks(picture: np.ndarray, cracks: Sequence[Crack], classes: WidthClasses, zoom: float = 1.0) -> np.ndarray:
    """Return a copy of the picture with each stretch of each crack drawn at its width, in the colour of its class.

    `zoom` is the size of `picture` divided by that of the picture in which the cracks were measured.
    """
    overlay, thinnest = picture.copy(), max(2, round(max(picture.shape) / 1200))
    for crack in reversed(cracks):
        own = classes if crack.unit == classes.unit else WidthClasses.of("px")
        thickness = np.rint(crack.trace.middles[:, 2] * zoom).clip(thinnest, _THICKEST - 1).astype(int)
        for label, points in runs(crack.trace, own.index(crack.stretch_widths) * _THICKEST + thickness):
            line = np.rint((points[:, :2] + 0.5) * zoom - 0.5).astype(np.int32)
            cv2.polylines(overlay, [line], False, own.colours[label // _THICKEST], label % _THICKEST)
    return overlay


def draw_numbers(overlay: np.ndarray, cracks: Sequence[Crack], zoom: float = 1.0) -> None:
    """Draw a ring round the widest place of each of the widest cracks, with the crack's number beside it."""
    unit = max(max(overlay.shape[:2]) / (1100 if len(cracks) < 25 else 1800), 0.7)
    size, weight, gap = 0.6 * unit, max(round(unit), 1), round(3 * unit)
    taken: list[np.ndarray] = []
    for crack in cracks[:_MOST_NUMBERS]:
        text = str(crack.number)
        box = np.array(cv2.getTextSize(text, _FONT, size, weight)[0]) + 2 * gap
        place, radius = np.array([crack.widest_x, crack.widest_y]) * zoom, crack.width_max_px * zoom / 2 + 3 * gap
        for side in np.array([(1, -1), (-1, 1), (1, 1), (-1, -1)]):
            corner = place + side * (0.7 * radius + box / 2) - box / 2
            corner = corner.clip(0, np.maximum(overlay.shape[1::-1] - box, 0))
            if not any((np.abs(corner - other) < box).all() for other in taken):
                break
        taken.append(corner)
        x, y, width, height = np.rint([*corner, *box]).astype(int).tolist()
        cv2.circle(overlay, np.rint(place).astype(int).tolist(), round(radius), (255, 230, 60), weight, cv2.LINE_AA)
        cv2.rectangle(overlay, (x, y), (x + width, y + height), (255, 230, 60), -1)
        cv2.putText(overlay, text, (x + gap, y + height - gap), _FONT, size, (0, 0, 0), weight, cv2.LINE_AA)
