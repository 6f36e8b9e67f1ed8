"""COCO: one JSON file for many pictures, with polygons or run-length masks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask

from mmcrack.labels.shapes import Annotation, Shape, as_points, split_named


def read_coco(path: Path, document: dict, find: Callable[..., Path]) -> list[Annotation]:
    """Return an annotation for each picture in a parsed COCO file."""
    names = {str(category["id"]): str(category["name"]) for category in document["categories"]}
    # Label Studio scales upright coordinates by the size of the stored picture. Other tools may not turn it at all.
    is_label_studio = path.name == "result.json" or "label studio" in str(document.get("info")).lower()
    turned = "stretched" if is_label_studio else None
    split, pictures = split_named(path.stem), {}
    for image in document["images"]:
        file, size = find(image["file_name"], path, split), (int(image["width"]), int(image["height"]))
        pictures[str(image["id"])] = Annotation(file, path, [], size, split=split, turned=turned)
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
            picture.turned = "stored"  # a mask of that size can only fit the picture as it is stored
            picture.shapes.append(Shape(label, "bitmap", bitmap=partial(_decode, outline)))
        else:
            picture.shapes += [Shape(label, "polygon", as_points(polygon)) for polygon in outline]
    return list(pictures.values())


def _decode(runs: dict) -> np.ndarray:
    return coco_mask.decode(coco_mask.frPyObjects(runs, *runs["size"]) if isinstance(runs["counts"], list) else runs)
