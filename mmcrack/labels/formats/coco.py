"""COCO: one JSON file for many pictures, with polygons or run-length masks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask

from mmcrack.labels.shapes import Annotation, Shape, as_points


def read_coco(path: Path, document: dict, find: Callable[[str, Path], Path]) -> list[Annotation]:
    names = {str(category["id"]): str(category["name"]) for category in document["categories"]}
    pictures = {
        str(image["id"]): Annotation(
            find(image["file_name"], path), path, [], (int(image["width"]), int(image["height"]))
        )
        for image in document["images"]
    }
    if len(pictures) < len(document["images"]):
        raise ValueError("two images have one id")
    for item in document["annotations"]:
        label, outline, picture = (
            names[str(item["category_id"])],
            item.get("segmentation"),
            pictures[str(item["image_id"])],
        )
        if not outline:
            picture.shapes.append(Shape(label, "box"))
        elif isinstance(outline, dict):
            if tuple(outline["size"][::-1]) != picture.size:
                raise ValueError(f"a run-length mask is not the size of {picture.picture.name}")
            picture.shapes.append(Shape(label, "bitmap", bitmap=partial(_decode, outline)))
        else:
            picture.shapes += [Shape(label, "polygon", as_points(polygon)) for polygon in outline]
    return list(pictures.values())


def _decode(runs: dict) -> np.ndarray:
    return coco_mask.decode(coco_mask.frPyObjects(runs, *runs["size"]) if isinstance(runs["counts"], list) else runs)
