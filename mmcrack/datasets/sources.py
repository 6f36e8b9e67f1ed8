"""The pictures that `MixedCrackDataset` can draw on, by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from mmcrack.datasets.layouts import SHARES, find_pairs, hashed_split
from mmcrack.errors import InputError
from mmcrack.images import list_images, read_image
from mmcrack.labels import read_mask
from mmcrack.labels.formats.yolo import read_yolo
from mmcrack.labels.shapes import draw
from mmcrack.synthetic.surfaces import plain_surface

Sample = tuple[np.ndarray, np.ndarray]  # RGB picture, boolean mask

_OZGENEL = 'Özgenel\'s "Concrete Crack Images for Classification" on Mendeley Data'


def list_samples(name: str, data_root: Path, split: str = "train") -> list[Callable[[], Sample]]:
    """Return a loader for each picture of a source. `name` is a data set layout, or one of the names below."""
    if name == "generated":
        return [partial(_generated, seed) for seed in range(500)]
    if name.startswith(("Ozgenel/", "crack-free/")):
        paths = _pictures(data_root / name, _OZGENEL if name.startswith("Ozgenel") else "the sources in docs/data.md")
        return [partial(_without_mask, path) for path in paths if hashed_split(path.stem, SHARES) == split]
    if name == "crack-seg":
        paths = _pictures(data_root / name / split / "images", "university-bswxt/crack-bphdr on Roboflow Universe")
        load = _without_black_corners if split == "train" else _with_polygons
        return [partial(load, path) for path in paths]
    return [partial(_with_mask, *pair) for pair in find_pairs(name, data_root / name, split)]


def _pictures(folder: Path, origin: str) -> list[Path]:
    if not folder.is_dir() or not (paths := list_images(folder)):
        raise InputError(f"{folder} should hold pictures from {origin}.")
    return paths


def _crack_free(image: np.ndarray) -> Sample:
    return image, np.zeros(image.shape[:2], bool)


def _generated(seed: int) -> Sample:
    return _crack_free(plain_surface((384, 384), np.random.default_rng(seed)).pixels())


def _without_mask(path: Path) -> Sample:
    return _crack_free(read_image(path))


def _with_mask(picture: Path, mask: Path) -> Sample:
    return read_image(picture), read_mask(mask)


def _with_polygons(path: Path) -> Sample:
    image = read_image(path)
    return image, draw(
        read_yolo(path.parents[1] / "labels" / f"{path.stem}.txt", path), (image.shape[1], image.shape[0])
    )


def _without_black_corners(path: Path) -> Sample:
    """Cut off the black corners of a rotated copy, which would teach that a dark wedge is no crack."""
    image, mask = _with_polygons(path)
    surface = np.median(image)
    for margin in range(0, min(mask.shape) // 5, 4):
        inner = np.s_[margin : mask.shape[0] - margin, margin : mask.shape[1] - margin]
        if image[inner][[0, 0, -1, -1], [0, -1, 0, -1]].max(axis=1).min() > 0.45 * surface:
            break
    return image[inner].copy(), mask[inner].copy()
