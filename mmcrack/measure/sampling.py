"""Reading a picture along straight lines."""

from collections.abc import Callable

import cv2
import numpy as np

# Takes (N, 2) origins, (N, 2) vectors and (S,) multiples of them; returns the (N, S) values found there.
Sampler = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_ROWS_AT_ONCE = 30_000  # OpenCV's remap takes fewer than 2 ** 15


def array_sampler(picture: np.ndarray) -> Sampler:
    """Make a bilinear sampler of a grey uint8 picture or of a mask.

    A mask reads as 0 and 255, and is empty past its border.
    """
    is_mask = picture.dtype == bool
    source = picture.view(np.uint8) * np.uint8(255) if is_mask else picture
    border = cv2.BORDER_CONSTANT if is_mask else cv2.BORDER_REPLICATE

    def sample(origins: np.ndarray, vectors: np.ndarray, multiples: np.ndarray) -> np.ndarray:
        values = np.empty((len(origins), len(multiples)), np.uint8)
        basis = np.stack([np.ones_like(multiples), multiples]).astype(np.float32)
        for start in range(0, len(origins), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            x, y = (np.stack([origins[rows, i], vectors[rows, i]], axis=1, dtype=np.float32) @ basis for i in (0, 1))
            values[rows] = cv2.remap(source, x, y, cv2.INTER_LINEAR, borderMode=border)
        return values

    return sample


def reach_inside(mask: Sampler, origins: np.ndarray, directions: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Measure how far each ray runs, up to its `limit`, before it first leaves the mask."""
    steps = np.linspace(0, 1, 16)
    reach = np.zeros(len(origins))
    for _ in range(2):  # the second look is at the one step in which the edge lies
        values = mask(origins + directions * reach[:, None], directions * limit[:, None], steps)
        leaves = values < 128
        leaves[:, -1] = True
        after = np.maximum(leaves.argmax(axis=1), 1)
        reach += (after - 1) * steps[1] * limit
        limit = limit * steps[1]
    return reach + limit / 2
