"""Cracks drawn on their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmcrack.measure import Crack
from mmcrack.measure.skeleton import fill_pinholes
from mmcrack.report.width_classes import WidthClasses

_MOST_NUMBERS = 100  # more would hide the picture; these are the widest
_OPACITY = 0.85
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_overlay(
    picture: np.ndarray,
    cracks: Sequence[Crack],
    classes: WidthClasses,
    mask: np.ndarray | None = None,
    zoom: float = 1.0,
    numbered: bool = True,
) -> np.ndarray:
    """A copy of the picture with the cracks in their classes' colours, each numbered at its widest place.

    Args:
        mask: the cracks' mask at its full size. Without it, their centre lines are drawn.
        zoom: the size of `picture` over that of the mask.
    """
    overlay = picture.copy()
    colours = classes.colours[[classes.index_of(crack) for crack in cracks]]
    if mask is None or zoom < 1:  # reduced, a hairline's own pixels would be too few to see
        for crack, colour in zip(cracks[::-1], colours[::-1].tolist(), strict=True):
            lines = [np.rint((line + 0.5) * zoom - 0.5).astype(np.int32) for line in crack.centerline]
            cv2.polylines(overlay, lines, False, colour, 2 if mask is None else 1, cv2.LINE_AA)
    if mask is not None and cracks:
        _tint(overlay, mask, cracks, colours, zoom)
    if numbered:
        _number(overlay, cracks[:_MOST_NUMBERS], colours, zoom)
    return overlay


def _tint(overlay: np.ndarray, mask: np.ndarray, cracks: Sequence[Crack], colours: np.ndarray, zoom: float) -> None:
    count, pieces = cv2.connectedComponents(fill_pinholes(mask.view(np.uint8)))
    palette = np.tile(colours[-1], (count, 1))
    palette[[pieces[crack.pixel[1], crack.pixel[0]] for crack in cracks]] = colours
    if zoom != 1:
        pieces = cv2.resize(pieces, overlay.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    places, pixels = np.flatnonzero(pieces > 0), overlay.reshape(-1, 3)
    if len(places):
        pixels[places] = cv2.addWeighted(palette[pieces.ravel()[places]], _OPACITY, pixels[places], 1 - _OPACITY, 0)


def _number(overlay: np.ndarray, cracks: Sequence[Crack], colours: np.ndarray, zoom: float) -> None:
    unit = max(max(overlay.shape[:2]) / (900 if len(cracks) < 25 else 1600), 0.7)
    size, weight, gap = 0.6 * unit, max(round(unit), 1), round(4 * unit)
    taken: list[np.ndarray] = []
    for crack, colour in zip(cracks, colours.tolist(), strict=False):
        text = str(crack.number)
        box = np.array(cv2.getTextSize(text, _FONT, size, weight)[0]) + 2 * gap
        place, away = (
            np.array([crack.widest_x, crack.widest_y]) * zoom,
            crack.width_max_px * zoom / 2 + 3 * gap,
        )
        for side in np.array([(1, -1), (-1, 1), (1, 1), (-1, -1)]):
            corner = (place + side * (away + box / 2) - box / 2).clip(0, np.maximum(overlay.shape[1::-1] - box, 0))
            if not any((np.abs(corner - other) < box).all() for other in taken):
                break
        taken.append(corner)
        x, y, width, height = np.rint([*corner, *box]).astype(int).tolist()
        cv2.line(
            overlay,
            place.round().astype(int).tolist(),
            (x + width // 2, y + height // 2),
            colour,
            weight,
            cv2.LINE_AA,
        )
        cv2.rectangle(overlay, (x, y), (x + width, y + height), colour, -1)
        cv2.putText(overlay, text, (x + gap, y + height - gap), _FONT, size, (0, 0, 0), weight, cv2.LINE_AA)
