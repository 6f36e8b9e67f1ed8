"""The pictures that `MixedCrackDataset` can draw on, by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import skimage.data

from mmcrack.datasets.layouts import SHARES, find_pairs, hashed_split
from mmcrack.errors import InputError
from mmcrack.files import list_images
from mmcrack.images import read_image
from mmcrack.labels import read_mask
from mmcrack.labels.formats.yolo import read_yolo
from mmcrack.labels.shapes import draw
from mmcrack.synthetic.surfaces import plain_surface

Sample = tuple[np.ndarray, np.ndarray]  # RGB picture, boolean mask

# Public domain or CC0, and installed with scikit-image.
_PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket", "text")
_OZGENEL = 'Özgenel\'s "Concrete Crack Images for Classification" on Mendeley Data'


def list_samples(name: str, data_root: Path, split: str = "train") -> list[Callable[[], Sample]]:
    """A loader for each picture of a source: a data set layout, or one of the names below."""
    if name == "generated":
        return [partial(_generated, seed) for seed in range(500)]
    if name == "photographs":
        return [partial(_photograph, photograph) for photograph in _PHOTOGRAPHS]
    if name in ("Ozgenel/Negative", "Ozgenel/Positive"):
        paths = _pictures(data_root / name, _OZGENEL)
        return [partial(_without_mask, path) for path in paths if hashed_split(path.stem, SHARES) == split]
    if name == "crack-seg":
        paths = _pictures(data_root / name / split / "images", "university-bswxt/crack-bphdr on Roboflow Universe")
        return [partial(_with_polygons, path) for path in paths]
    return [partial(_with_mask, *pair) for pair in find_pairs(name, data_root / name, split)]


def _pictures(folder: Path, origin: str) -> list[Path]:
    if not folder.is_dir() or not (paths := list_images(folder)):
        raise InputError(f"{folder} should hold pictures from {origin}.")
    return paths


def _sound(image: np.ndarray) -> Sample:
    return image, np.zeros(image.shape[:2], bool)


def _generated(seed: int) -> Sample:
    return _sound(plain_surface((256, 256), np.random.default_rng(seed)).pixels())


def _photograph(name: str) -> Sample:
    image = np.atleast_3d(getattr(skimage.data, name)())
    return _sound(np.broadcast_to(image, (*image.shape[:2], 3)).copy())


def _without_mask(path: Path) -> Sample:
    return _sound(read_image(path))


def _with_mask(picture: Path, mask: Path) -> Sample:
    return read_image(picture), read_mask(mask)


def _with_polygons(path: Path) -> Sample:
    image = read_image(path)
    return image, draw(
        read_yolo(path.parents[1] / "labels" / f"{path.stem}.txt", path), (image.shape[1], image.shape[0])
    )
