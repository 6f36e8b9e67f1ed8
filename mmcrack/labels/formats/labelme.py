"""LabelMe: a JSON file for each picture. Read, and written so that predictions can be corrected."""

import base64
import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mmcrack.files import write_text
from mmcrack.labels.shapes import Annotation, Shape, as_points

_KINDS = {"linestrip": "line", "rectangle": "box"}
_SIMPLIFY_PX = 0.75  # few enough points to drag, and close enough to keep a thin crack's width


def read_labelme(path: Path, document: dict, find: Callable[[str, Path], Path]) -> Annotation:
    shapes = []
    for item in document["shapes"]:
        kind = item.get("shape_type") or "polygon"
        bitmap = partial(_decode, item["mask"]) if kind == "mask" else None
        shapes.append(Shape(str(item["label"]), _KINDS.get(kind, kind), as_points(item["points"]), bitmap))
    size = int(document["imageWidth"]), int(document["imageHeight"])
    return Annotation(find(document["imagePath"], path), path, shapes, size)


def _decode(text: str) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(text))).convert("L")) > 0


def write_labelme(path: Path, mask: np.ndarray, picture_name: str) -> None:
    shapes = [
        dict(
            label="crack",
            points=outline.tolist(),
            group_id=None,
            description="model-labelled",
            shape_type="polygon",
            flags={},
        )
        for outline in _outlines(mask)
    ]
    document: dict = dict(version="5.0.0", flags={}, shapes=shapes, imagePath=picture_name, imageData=None)
    write_text(path, json.dumps(document | dict(imageHeight=mask.shape[0], imageWidth=mask.shape[1])))


def _outlines(mask: np.ndarray) -> list[np.ndarray]:
    """LabelMe's polygons have no holes, so each hole is joined to its outline by a slit of no width."""
    # Grown by one pixel to the right and down, the edge pixels' indices are the mask's corner coordinates.
    corners = cv2.dilate(np.pad(mask.view(np.uint8), ((0, 1), (0, 1))), np.ones((2, 2), np.uint8), anchor=(1, 1))
    contours, hierarchy = cv2.findContours(corners, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    simple = [cv2.approxPolyDP(contour, _SIMPLIFY_PX, True) for contour in contours]
    rings = [(short if len(short) > 2 else full)[:, 0] for short, full in zip(simple, contours, strict=True)]
    parents = hierarchy[0, :, 3].tolist() if contours else []
    for hole, parent in zip(rings, parents, strict=True):
        if parent >= 0:
            outer = rings[parent]
            nearest = int(np.abs(outer - hole[0]).sum(axis=1).argmin())
            rings[parent] = np.concatenate([outer[: nearest + 1], hole, hole[:1], outer[nearest:]])
    return [ring for ring, parent in zip(rings, parents, strict=True) if parent < 0]
