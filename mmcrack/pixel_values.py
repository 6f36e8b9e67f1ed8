"""The rules that photographs and rasters share: how deep values become bytes, and which pixels hold data."""

import cv2
import numpy as np

# Deep pictures often use only 10, 12 or 14 of their bits, and floats run to 1 or to 255.
_WHITES = np.array([1, 255, 1023, 4095, 16383, 65535])
_GLINTS = 0.005  # the share of the values that may be brighter than white
_LARGEST_SPECK_PX = 64
_BORDER = np.ones((9, 9), np.uint8)  # resampling darkens the few pixels beside no-data


def count_above_whites(values: np.ndarray) -> np.ndarray:
    """Count the values, and then those that pass each possible white. Counts of several parts can be added."""
    limits = [2 if values.dtype.kind == "f" else -np.inf, *_WHITES[1:-1]]
    return np.array([values.size, *(np.count_nonzero(values > limit) for limit in limits), 0])


def white_level(counts: np.ndarray) -> int:
    """Choose the lowest white that nearly all values stay under, so that a glint or hot pixel cannot set the range."""
    return int(_WHITES[np.argmax(counts[1:] <= _GLINTS * counts[0])])


def to_bytes(deep: np.ndarray, white: float | None = None) -> np.ndarray:
    """Scale a 16-bit or float picture to uint8. `white` is by default the `white_level` of this one."""
    finite = np.nan_to_num(deep.astype(np.float32), copy=False, posinf=0, neginf=0)
    white = white or white_level(count_above_whites(deep))
    return cv2.convertScaleAbs(np.maximum(finite, 0, out=finite), alpha=255 / white)


def fill_missing(image: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Paint over the pixels that hold no data, so that their edge is not taken for a crack.

    Returns the picture, and the mask of where nothing may be marked.
    """
    # Single black pixels deep in a crack match a no-data value of 0, and are still crack.
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats((~valid).view(np.uint8))
    missing = ~valid & (boxes[:, cv2.CC_STAT_AREA] > _LARGEST_SPECK_PX)[pieces]
    near_missing, filled = cv2.dilate(missing.view(np.uint8), _BORDER).view(bool), image.copy()
    filled[near_missing] = cv2.mean(image, valid.view(np.uint8))[:3]
    return filled, near_missing
