"""Counting a folder of saved predictions against a folder of labels."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from mmcrack.errors import InputError, name_some
from mmcrack.files import list_images
from mmcrack.labels import CrackValue, binarize, pair_by_stem, read_mask, read_mask_pixels
from mmcrack.labels.checks import check_size_matches
from mmcrack.scoring.counts import ImageCounts, count_image

# A picture of 0 and 1 is a mask among masks, and all but certainly sound among probability maps.
_Kind = Literal["mask", "map", "either"]


def count_folders(
    predictions: Path, labels: Path, threshold: float = 0.5, crack_value: CrackValue = None
) -> list[ImageCounts]:
    """Pair the files by stem and count each pair. One folder may hold both, as `x_pre` and `x_lab`."""

    def count(pair: tuple[Path, Path], among_maps: bool = False) -> tuple[ImageCounts, _Kind]:
        (prediction, kind), label = _read_prediction(pair[0], among_maps), read_mask(pair[1], crack_value)
        check_size_matches(pair[0], prediction.shape[::-1], pair[1], label.shape[::-1])
        return count_image(pair[0].name, prediction, label, threshold), kind

    pairs = _pairs(predictions, labels)
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        counted = list(pool.map(count, pairs))
    has_maps = any(kind == "map" for _, kind in counted)
    return [
        count(pair, among_maps=True)[0] if has_maps and kind == "either" else counts
        for pair, (counts, kind) in zip(pairs, counted, strict=True)
    ]


def _pairs(predictions: Path, labels: Path) -> list[tuple[Path, Path]]:
    for folder in (predictions, labels):
        if not folder.is_dir() or not list_images(folder):
            raise InputError(f"{folder} is not a folder with pictures in it.")
    prediction_files, label_files = list_images(predictions), list_images(labels)
    if predictions.samefile(labels):
        prediction_files = [path for path in label_files if path.stem.endswith(("_pre", "_pred"))]
        label_files = sorted(set(label_files) - set(prediction_files))
        if not prediction_files:
            raise InputError(f"To keep both in {labels}, name the predictions x_pre and the labels x_lab.")
    pairs = pair_by_stem(prediction_files, label_files)
    # Scoring only the images that have a prediction would flatter a model that failed on the rest.
    if unscored := sorted(set(label_files) - {label for _, label in pairs}):
        raise InputError(f"No prediction was found for {name_some(unscored)}.")
    return pairs


def _read_prediction(path: Path, among_maps: bool) -> tuple[np.ndarray, _Kind]:
    pixels = read_mask_pixels(path)
    peak = pixels.max()
    is_graded = ((pixels != 0) & (pixels != peak)).any()
    if not (pixels.min() >= 0 and (peak <= _full_scale(pixels) or (peak == 255 and not is_graded))):
        raise InputError(f"{path} holds values from {pixels.min():g} to {peak:g}, which are not probabilities.")
    if pixels.ndim == 2 and (among_maps or is_graded):
        return pixels if pixels.dtype == np.uint8 else pixels / _full_scale(pixels), "map"
    mask = binarize(pixels, str(path), may_be_mostly_crack=True).view(np.uint8) * np.uint8(255)
    return mask, "either" if pixels.ndim == 2 and 0 < peak < _full_scale(pixels) else "mask"


def _full_scale(pixels: np.ndarray) -> int:
    return 1 if pixels.dtype.kind == "f" else 255 if pixels.dtype == np.uint8 else 65535
