"""YOLO segmentation: a line for each polygon, `class x1 y1 x2 y2 ...`, in fractions of the picture."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.labels.shapes import Annotation, Shape, as_points


def read_yolo(path: Path, picture: Path, names: Mapping[int, str] | None = None) -> Annotation:
    """Read the annotation of one picture. `names` maps class numbers to labels."""
    shapes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), start=1):
        if not (fields := line.split()):
            continue
        try:
            label, points = int(float(fields[0])), as_points(fields[1:])
        except (ValueError, OverflowError):
            raise InputError(f"Line {number} of {path} is not a class number followed by x y pairs.") from None
        if not ((points > -0.5) & (points < 1.5)).all():
            raise InputError(f"Line {number} of {path} has coordinates that are not fractions from 0 to 1.")
        shapes.append(Shape((names or {}).get(label, str(label)), "polygon" if len(points) > 2 else "box", points))
    return Annotation(picture, path, shapes, fill=_fill)


def _fill(polygon: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Fill a polygon as Ultralytics does: each point names a pixel, and the boundary belongs to the polygon."""
    pixels = np.floor(polygon + 0.02).astype(np.int32)  # six decimals can fall just short of a whole pixel
    return cv2.fillPoly(np.zeros(size[::-1], np.uint8), [pixels], (1,)).view(bool)
