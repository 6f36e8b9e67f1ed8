"""Reading mask files. All other code reads them through this module."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.images import open_upright

CrackValue = int | Sequence[int] | None
IGNORED = 255  # the label of a pixel that counts neither as crack nor as background

# A mask with more levels than this has been through compression or anti-aliasing.
_MAX_CLASSES = 16
# Close-ups with generous labels reach about half. Above this, the mask is more likely to be inverted.
_MAX_CRACK_SHARE = 0.6


def read_mask(path: str | Path, crack_value: CrackValue = None) -> np.ndarray:
    """Read a mask file as an (H, W) boolean array. See `binarize`."""
    return binarize(read_mask_pixels(path, crack_value), str(path), crack_value)


def read_label(path: str | Path, crack_value: CrackValue = None) -> np.ndarray:
    """Read a mask file as class numbers: 0 for background and 1 for crack.

    Where `crack_value` is 1, the file follows MMSegmentation's convention, and 255 stays as `IGNORED`.
    """
    pixels = read_mask_pixels(path, crack_value)
    label = binarize(pixels, str(path), crack_value).astype(np.uint8)
    if crack_value == 1 and pixels.ndim == 2:
        label[pixels == IGNORED] = IGNORED
    return label


def read_mask_pixels(path: str | Path, crack_value: CrackValue = None) -> np.ndarray:
    """Read a mask file's pixels, with any transparency shown against black: (H, W) if it is grey, else (H, W, 3).

    For a palette of colours, one number as `crack_value` can only be an index, so the indices are returned.
    """
    image = open_upright(path)
    if image.mode.startswith(("I", "F")) or (image.mode == "L" and not image.has_transparency_data):
        return np.asarray(image)
    *colours, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    if alpha.min() < alpha.max():
        colours = [cv2.multiply(colour, alpha, scale=1 / 255) for colour in colours]
        if not any(colour.any() for colour in colours):  # black strokes on a clear layer
            return alpha
    is_grey = all(np.array_equal(colours[0], colour) for colour in colours[1:])
    if image.mode == "P" and isinstance(crack_value, int) and not is_grey:
        return np.asarray(image)
    return colours[0] if is_grey else cv2.merge(colours)


def binarize(
    pixels: np.ndarray, name: str, crack_value: CrackValue = None, *, may_be_mostly_crack: bool = False
) -> np.ndarray:
    """Turn a mask's pixels into booleans. With one bright value on black, all above half that value is crack.

    Anything else is ambiguous, and raises an `InputError` unless `crack_value` names the grey level or
    the RGB colour of the cracks.
    """
    level = pixels if pixels.ndim == 2 else np.maximum.reduce([pixels[..., i] for i in range(3)])
    levels = np.flatnonzero(np.bincount(level.ravel())) if level.dtype == np.uint8 else np.unique(level)
    peak, is_exact = float(levels[-1]), len(levels) <= _MAX_CLASSES
    if crack_value is not None:
        difference = np.abs(np.atleast_3d(pixels).astype(np.float32) - np.asarray(crack_value, np.float32))
        tolerance = 0 if is_exact else peak / (4 if _has_several_classes(pixels, level, levels) else 2)
        return difference.max(axis=2) <= tolerance

    mask = level > peak / 2
    if _has_several_classes(pixels, level, levels):
        problem = "has several classes"
    elif not may_be_mostly_crack and mask.mean() > _MAX_CRACK_SHARE:
        problem = "is mostly bright, so its cracks may be the dark part"
    else:
        return mask
    raise InputError(
        f"The mask {name} {problem}. It holds {describe_values(pixels)}. Say which value is crack with "
        "--crack-value (crack_value in a config), such as 0 or 255,0,0."
    )


def _has_several_classes(pixels: np.ndarray, level: np.ndarray, levels: np.ndarray) -> bool:
    """Say whether a mask has more than one class besides the background.

    A second class covers areas of its own. The soft edge of the first class does not, and is not counted.
    """
    peak, is_exact = float(levels[-1]), len(levels) <= _MAX_CLASSES
    bright = level > peak / 2
    if pixels.ndim == 3:
        hues = ((pixels > level[..., None] / 2) @ np.array([1, 2, 4], np.uint8)) * bright
        found = [hue for hue in np.unique(hues[bright]) if is_exact or _has_patch(hues == hue, 5)]
        if len(found) > 1 or (is_exact and peak > 0 and np.ptp(pixels[level == peak], axis=0).any()):
            return True
    if not is_exact:
        return _has_patch((level > 0.2 * peak) & (level < 0.8 * peak), 7)
    between = [value for value in levels[:-1] if value > 0]
    if not between:
        return False
    if peak <= _MAX_CLASSES or between[0] < peak / 32:  # class numbers
        return True
    beside_brightest = cv2.dilate((level == peak).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    strays = (level > 0) & ~beside_brightest
    is_ramp = len(between) > 2
    return any(_has_patch(level == value, 4) for value in between) or (not is_ramp and bool(strays.any()))


def _has_patch(region: np.ndarray, side: int) -> bool:
    """Say whether a square of `side` pixels fits inside the boolean region."""
    square = np.ones((side, side), np.uint8)
    return bool(cv2.erode(region.view(np.uint8), square, borderValue=(0,)).any())


def describe_values(pixels: np.ndarray) -> str:
    """List a mask's commonest values with their shares, for a message."""
    step = max(1, pixels.shape[0] * pixels.shape[1] // 500_000) | 1
    sample = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1)[::step]
    values, counts = np.unique(sample, axis=0, return_counts=True)
    commonest = np.argsort(-counts)[:6]
    listed = [f"{','.join(map(str, values[i]))} ({counts[i] / len(sample):.1%})" for i in commonest]
    return "; ".join(listed) + (f"; and {len(values) - 6} rarer values" if len(values) > 6 else "")
