"""Annotations of any format, and drawing them as a mask."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from mmcrack.errors import InputError

LINE_WIDTH_PX = 3.0
BACKGROUND = "_background_"  # LabelMe's name for a hole
_NARROWEST_BOX_PX = 16
_SPLIT = re.compile(
    r"(instances_|annotations_)?(train|val|test)(id|idation|ing)?(\d*|[_ -]?(crop|set|img|images?|photos))"
)


@dataclass
class Shape:
    """One annotated shape. Points are (x, y) from the picture's top left corner.

    Attributes:
        kind: `polygon`, `line`, `bitmap` (placed at its one point), or the name of a kind that is not an outline.
        layer: a shape covers those of a lower layer.
        is_crack: a shape of another class only hides the cracks that it covers.
    """

    label: str
    kind: str
    points: np.ndarray = field(default_factory=lambda: np.zeros((1, 2)))
    bitmap: Callable[[], np.ndarray] | None = None
    layer: int = 0
    is_crack: bool = True


def fill_centres(polygon: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the mask of the pixels whose centres a polygon covers. This is the rule of COCO and CVAT."""
    # Rounded, so that the same shape gives the same pixels whichever format's arithmetic it came through.
    return coco_mask.decode(coco_mask.frPyObjects([polygon.round(2).ravel().tolist()], *size[::-1]))[..., 0] > 0


@dataclass
class Annotation:
    """The shapes on one picture.

    Attributes:
        size: the (width, height) that they were drawn on. None means that their points are fractions.
        fill: the format's own rule for the pixels of a polygon, on a picture of a (width, height).
        split: `train`, `val` or `test`, if the labels say.
        turned: matters only if the photograph has a rotation tag and `size` is its size before rotation. `stored`
            means that the shapes lie on the picture as it is stored. `stretched` means that they lie on the upright
            picture, stretched to that size. None means that it could be either.
        is_finished: false if it has no shapes, and may simply not have been labelled yet.
    """

    picture: Path
    origin: Path
    shapes: list[Shape]
    size: tuple[int, int] | None = None
    fill: Callable[[np.ndarray, tuple[int, int]], np.ndarray] = fill_centres
    split: str | None = None
    turned: str | None = "stored"
    is_finished: bool = True


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors that a malformed file causes in the block into an `InputError` that names the file."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except KeyError as error:
        raise InputError(f"{path} has no entry for {error}.") from None
    except (ValueError, TypeError, AttributeError, IndexError, OSError, SyntaxError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def split_named(name: str) -> str | None:
    """Return the split that a name such as `instances_val2017`, `Validation` or `test_img` gives, or None."""
    match = _SPLIT.fullmatch(name.lower())
    return match[2] if match else None


def as_points(values: Sequence) -> np.ndarray:
    """Return coordinates as (N, 2) points. Raise a `ValueError` unless they are pairs of finite numbers."""
    points = np.array(values, float)
    if points.size % 2 or not points.size or not (np.abs(points) < 1e6).all():
        raise ValueError("a shape's coordinates are not pairs of finite numbers")
    return points.reshape(-1, 2)


def draw(annotation: Annotation, size: tuple[int, int], line_width: float = LINE_WIDTH_PX) -> np.ndarray:
    """Draw the cracks as a boolean mask of `size` (width, height). Shapes made for another size are stretched."""
    mask, stretch, rectangles = np.zeros(size[::-1], bool), np.divide(size, annotation.size or 1), []
    for shape in sorted(annotation.shapes, key=lambda shape: (shape.layer, shape.is_crack)):
        points = shape.points * stretch
        if shape.bitmap is not None:
            rows, columns = np.nonzero(shape.bitmap())
            rows, columns = rows + round(points[0, 1]), columns + round(points[0, 0])
            inside = (rows >= 0) & (rows < size[1]) & (columns >= 0) & (columns < size[0])
            mask[rows[inside], columns[inside]] = shape.is_crack
        elif shape.kind == "polygon" and len(points) > 2:
            _paint(mask, points, annotation.fill, shape.is_crack)
            rectangles += [points] * (shape.is_crack and _is_wide_rectangle(points))
        elif shape.kind in ("polygon", "line"):
            for piece in _thickened(points, line_width / 2):
                _paint(mask, piece, fill_centres, shape.is_crack)
        elif shape.is_crack:
            raise _not_an_outline_error(annotation, shape.kind)
    # A rectangle with a hole cut in it is a ring-shaped crack, not a bounding box.
    if any(mask[fill_centres(points, size)].mean() > 0.9 for points in rectangles if fill_centres(points, size).any()):
        raise _not_an_outline_error(annotation, "box")
    return mask


def _paint(mask: np.ndarray, polygon: np.ndarray, fill: Callable, value: bool) -> None:
    """Set a polygon's pixels to `value`. Only its bounding box is processed, since a picture may have thousands."""
    limit = mask.shape[::-1]
    (left, top), (right, bottom) = (
        each.astype(int).clip(0, limit).tolist() for each in (polygon.min(axis=0) - 1, polygon.max(axis=0) + 2)
    )
    if right > left and bottom > top:
        mask[top:bottom, left:right][fill(polygon - [left, top], (right - left, bottom - top))] = value


def _is_wide_rectangle(points: np.ndarray) -> bool:
    """Say whether a polygon is a rectangle that is too wide to be a crack's outline."""
    corners = points.astype(np.float32)
    short, long = sorted(cv2.minAreaRect(corners)[1])
    is_rectangle = len(np.unique(corners, axis=0)) == 4 and cv2.contourArea(corners) > 0.98 * short * long
    return is_rectangle and short >= max(_NARROWEST_BOX_PX, long / 6)


def _not_an_outline_error(annotation: Annotation, kind: str) -> InputError:
    return InputError(
        f"{annotation.origin} marks a crack in {annotation.picture.name} with a {kind}, which is not an outline. "
        "Draw cracks as polygons, lines or masks."
    )


def _thickened(line: np.ndarray, radius: float) -> list[np.ndarray]:
    """Return a polygon with round ends for each segment of the line."""
    half_turn, pieces = np.linspace(-np.pi / 2, np.pi / 2, 7), []
    for start, end in zip(line, line[1:] if len(line) > 1 else line, strict=False):
        angles = np.arctan2(*(end - start)[::-1]) + half_turn
        cap = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        pieces.append(np.concatenate([end + cap, start - cap]))
    return pieces
