"""Counting a folder of saved predictions against a folder of labels."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from mmcrack.errors import InputError, name_some
from mmcrack.files import walk_files
from mmcrack.images import picture_suffixes
from mmcrack.labels import IGNORED, CrackValue, binarize, pair_by_stem, read_label, read_mask_pixels
from mmcrack.labels.checks import check_size_matches
from mmcrack.scoring.counts import ImageCounts, count_image

_Reading = Literal["mask", "faint", "graded"]  # a faint file has two values, such as 0 and 1 in bytes


def count_folders(
    predictions: Path, labels: Path, threshold: float = 0.5, crack_value: CrackValue = None, kind: str | None = None
) -> list[ImageCounts]:
    """Pair the files by their folders and stems, and count each pair. One folder may hold both, as `x_pre` and `x_lab`.

    `kind` says whether the predictions are `masks` or `probabilities`. Without it, a file with two values is a mask.
    """

    def count(pair: tuple[Path, Path]) -> tuple[ImageCounts, _Reading]:
        (prediction, reading), label = _read_prediction(pair[0], kind), read_label(pair[1], crack_value)
        check_size_matches(pair[0], prediction.shape[::-1], pair[1], label.shape[::-1])
        name = pair[0].relative_to(predictions).as_posix()
        return count_image(name, prediction, label == 1, threshold, ignored=label == IGNORED), reading

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        counted = list(pool.map(count, _pairs(predictions, labels)))
    doubtful = [counts.name for counts, reading in counted if reading == "faint"]
    if not kind and doubtful and any(reading == "graded" for _, reading in counted):
        raise InputError(
            f"{name_some(doubtful)} could be masks, or very faint probabilities like the other files. "
            "Say which with --kind masks or --kind probabilities."
        )
    return [counts for counts, _ in counted]


def _pictures_by_folder(root: Path) -> dict[Path, list[Path]]:
    by_folder = defaultdict(list)
    for path in walk_files(root, lambda folder: False) if root.is_dir() else ():
        if path.suffix.lower() in picture_suffixes():
            by_folder[path.parent.relative_to(root)].append(path)
    if not by_folder:
        raise InputError(f"{root} is not a folder with pictures in it.")
    return by_folder


def _pairs(predictions: Path, labels: Path) -> list[tuple[Path, Path]]:
    predicted, labelled = _pictures_by_folder(predictions), _pictures_by_folder(labels)
    is_shared = predictions.samefile(labels)
    return [
        pair
        for folder in sorted({*predicted, *labelled})
        for pair in _pairs_in_folder(predicted[folder], labelled[folder], is_shared)
    ]


def _pairs_in_folder(prediction_files: list[Path], label_files: list[Path], is_shared: bool) -> list[tuple[Path, Path]]:
    """Pair one folder's predictions with their labels. Every label must have a prediction."""
    if is_shared:
        prediction_files = [path for path in prediction_files if path.stem.endswith(("_pre", "_pred"))]
        label_files = [path for path in label_files if not path.stem.endswith(("_pre", "_pred"))]
        if not prediction_files:
            raise InputError("To keep both in one folder, name the predictions x_pre and the labels x_lab.")
    pairs = pair_by_stem(prediction_files, label_files)
    # Scoring only the images that have a prediction would flatter a model that failed on the rest.
    if unscored := sorted(set(label_files) - {label for _, label in pairs}):
        raise InputError(f"No prediction was found for {name_some(unscored)}.")
    return pairs


def _read_prediction(path: Path, kind: str | None) -> tuple[np.ndarray, _Reading]:
    """Read a prediction as probabilities, and say what kind of file it was taken for."""
    pixels = read_mask_pixels(path)
    peak = pixels.max()
    is_graded = ((pixels != 0) & (pixels != peak)).any()
    if not (pixels.min() >= 0 and (peak <= _full_scale(pixels) or (peak == 255 and not is_graded))):
        raise InputError(f"{path} holds values from {pixels.min():g} to {peak:g}, which are not probabilities.")
    if pixels.ndim == 2 and (kind == "probabilities" or (is_graded and kind is None)):
        return pixels if pixels.dtype == np.uint8 else pixels / _full_scale(pixels), "graded"
    mask = binarize(pixels, str(path), may_be_mostly_crack=True).view(np.uint8) * np.uint8(255)
    return mask, "faint" if pixels.ndim == 2 and 0 < peak < _full_scale(pixels) else "mask"


def _full_scale(pixels: np.ndarray) -> int:
    return 1 if pixels.dtype.kind == "f" else 255 if pixels.dtype == np.uint8 else 65535
