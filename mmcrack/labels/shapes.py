"""Annotations of any format, and drawing them as a mask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask

from mmcrack.errors import InputError

LINE_WIDTH_PX = 3.0


@dataclass
class Shape:
    """Points are (x, y) from the picture's top left corner, so the first pixel's centre is (0.5, 0.5).

    Attributes:
        kind: `polygon`, `line`, `bitmap` (placed at its one point), or the name of a kind that is no outline.
    """

    label: str
    kind: str
    points: np.ndarray = field(default_factory=lambda: np.zeros((1, 2)))
    bitmap: Callable[[], np.ndarray] | None = None


@dataclass
class Annotation:
    """`size` is the (width, height) that the shapes were drawn on; None means that points are fractions."""

    picture: Path
    origin: Path
    shapes: list[Shape]
    size: tuple[int, int] | None = None


def as_points(values: Sequence) -> np.ndarray:
    points = np.array(values, float)
    if points.size % 2 or not points.size or not (np.abs(points) < 1e6).all():
        raise ValueError("a shape's coordinates are not pairs of finite numbers")
    return points.reshape(-1, 2)


def draw(annotation: Annotation, size: tuple[int, int], line_width: float = LINE_WIDTH_PX) -> np.ndarray:
    """A boolean mask of `size` (width, height): the pixels whose centres the shapes cover."""
    width, height = size
    mask, polygons = np.zeros((height, width), bool), []
    for shape in annotation.shapes:
        points = shape.points * (size if annotation.size is None else 1)
        if shape.bitmap is not None:
            rows, columns = np.nonzero(shape.bitmap())
            rows, columns = rows + round(points[0, 1]), columns + round(points[0, 0])
            inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
            mask[rows[inside], columns[inside]] = True
        elif shape.kind == "polygon" and len(points) > 2:
            polygons.append(points)
        elif shape.kind in ("polygon", "line"):
            polygons += _thickened(points, line_width / 2)
        else:
            raise InputError(
                f"{annotation.origin} marks a crack in {annotation.picture.name} with a {shape.kind}, which is not "
                "an outline. Draw cracks as polygons, lines or masks."
            )
    if polygons:
        # Rounded, so that the same shape gives the same pixels whichever format's arithmetic it came through.
        encoded = coco_mask.frPyObjects([polygon.round(2).ravel().tolist() for polygon in polygons], height, width)
        mask |= coco_mask.decode(coco_mask.merge(encoded)).astype(bool)
    return mask


def _thickened(line: np.ndarray, radius: float) -> list[np.ndarray]:
    """Each segment with round ends."""
    half_turn, pieces = np.linspace(-np.pi / 2, np.pi / 2, 7), []
    for start, end in zip(line, line[1:] if len(line) > 1 else line, strict=False):
        angles = np.arctan2(*(end - start)[::-1]) + half_turn
        cap = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        pieces.append(np.concatenate([end + cap, start - cap]))
    return pieces
