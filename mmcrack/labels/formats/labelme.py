"""LabelMe: a JSON file for each picture. It is also written, so that predictions can be corrected in LabelMe."""

import base64
import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from mmcrack.files import write_text
from mmcrack.labels.shapes import BACKGROUND, Annotation, Shape, as_points

_KINDS = {"linestrip": "line", "rectangle": "box"}


def read_labelme(path: Path, document: dict, find: Callable[[str, Path], Path]) -> Annotation:
    """Return the annotation in a parsed LabelMe file."""
    shapes = []
    for layer, item in enumerate(document["shapes"]):
        kind = item.get("shape_type") or "polygon"
        bitmap = partial(_decode, item["mask"]) if kind == "mask" else None
        shapes.append(
            Shape(
                str(item["label"]),
                _KINDS.get(kind, kind),
                as_points(item["points"]),
                bitmap,
                layer,
                item["label"] != BACKGROUND,
            )
        )
    size = int(document["imageWidth"]), int(document["imageHeight"])
    return Annotation(find(document["imagePath"], path), path, shapes, size, _fill)


def _fill(polygon: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Fill a polygon as LabelMe does: each point names a pixel, and the boundary belongs to the polygon."""
    mask = Image.new("1", size)
    ImageDraw.Draw(mask).polygon(polygon.ravel().tolist(), fill=1, outline=1)
    return np.asarray(mask)


def _decode(text: str) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(text))).convert("L")) > 0


def write_labelme(path: Path, mask: np.ndarray, picture_name: str) -> None:
    """Write a mask as a LabelMe file of polygons."""
    shapes = [
        dict(
            label=label,
            points=outline.tolist(),
            group_id=None,
            description="model-labelled",
            shape_type="polygon",
            flags={},
        )
        for label, outline in _outlines(mask)
    ]
    document: dict = dict(version="5.0.0", flags={}, shapes=shapes, imagePath=picture_name, imageData=None)
    write_text(path, json.dumps(document | dict(imageHeight=mask.shape[0], imageWidth=mask.shape[1])))


def _outlines(mask: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Return labelled polygons that reproduce the mask exactly.

    LabelMe's polygons have no holes, so a hole is a later polygon with the background's label.
    """
    outlines, label, rest = [], "crack", mask.astype(np.uint8)
    while contours := cv2.findContours(rest, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        # LabelMe wants at least three points.
        outlines += [(label, np.resize(each[:, 0], (max(len(each), 3), 2))) for each in contours]
        rest = cv2.drawContours(np.zeros_like(rest), contours, -1, (1,), cv2.FILLED) - rest
        label = BACKGROUND if label == "crack" else "crack"
    return outlines
