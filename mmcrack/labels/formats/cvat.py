"""The format "CVAT for images 1.1": one XML file for all the pictures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mmcrack.errors import InputError
from mmcrack.labels.shapes import Annotation, Shape, as_points, split_named


def read_cvat(path: Path, root: Element, find: Callable[..., Path]) -> list[Annotation]:
    """Return an annotation for each picture in a parsed CVAT file."""
    if root.find("track") is not None:
        raise InputError(f'{path} holds video tracks. Export it as "CVAT for images 1.1".')
    annotations = []
    for image in root.iter("image"):
        shapes = [replace(_shape(item), layer=int(item.get("z_order", 0))) for item in image if item.tag != "tag"]
        size, split = (int(image.attrib["width"]), int(image.attrib["height"])), split_named(image.get("subset", ""))
        picture = find(image.attrib["name"], path, split)
        # CVAT lists every frame of a task, also those that no one has looked at.
        annotations.append(Annotation(picture, path, shapes, size, split=split, is_finished=len(image) > 0))
    return annotations


def _shape(item: Element) -> Shape:
    """Convert one XML element to a shape."""
    label = item.attrib["label"]
    if item.tag == "mask":
        runs = [int(run) for run in item.attrib["rle"].split(",")]
        width, height = int(item.attrib["width"]), int(item.attrib["height"])
        if sum(runs) != width * height or min(runs) < 0:
            raise ValueError("a mask's runs do not fill its box")
        return Shape(
            label,
            "bitmap",
            as_points([item.attrib["left"], item.attrib["top"]]),
            partial(_decode, runs, width),
        )
    if item.tag in ("polygon", "polyline"):
        points = as_points([pair.split(",") for pair in item.attrib["points"].split(";")])
        return Shape(label, "line" if item.tag == "polyline" else "polygon", points)
    return Shape(label, item.tag)


def _decode(runs: list[int], width: int) -> np.ndarray:
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, width)
