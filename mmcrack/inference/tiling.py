"""Running a function of small pictures over a large one."""

import math
from collections.abc import Callable

import numpy as np

OVERLAP = 96
SMALLEST_TILE = 320
ALIGNMENT = 32  # tiles start on the network's coarsest grid, so they agree where they overlap


def spans(length: int, tile: int, overlap: int = OVERLAP) -> list[slice]:
    """The fewest evenly spread spans of at most `tile` that cover `length`, each overlapping the next."""
    if length <= tile:
        return [slice(0, length)]
    count = math.ceil((length - overlap) / (tile - overlap - ALIGNMENT))
    starts = [round(index * (length - overlap) / count / ALIGNMENT) * ALIGNMENT for index in range(count)]
    stops = [start + overlap for start in starts[1:]] + [length]
    return [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]


def predict_tiled(image: np.ndarray, predict: Callable[[np.ndarray], np.ndarray], tile: int) -> np.ndarray:
    """(H, W) float32 from an (H, W, 3) picture. Neighbouring tiles cross-fade, with weights that sum to 1."""
    height, width = image.shape[:2]
    if max(height, width) <= tile:
        return predict(image)
    blended = np.zeros((height, width), np.float32)
    for rows in spans(height, tile):
        for columns in spans(width, tile):
            weighted = predict(image[rows, columns]) * _fade(rows, height)[:, None]
            weighted *= _fade(columns, width)
            blended[rows, columns] += weighted
    return np.minimum(blended, 1, out=blended)


def _fade(span: slice, length: int) -> np.ndarray:
    rise = np.sin((np.arange(OVERLAP) + 0.5) / OVERLAP * np.pi / 2) ** 2
    weights = np.ones(span.stop - span.start, np.float32)
    if span.start > 0:
        weights[:OVERLAP] *= rise
    if span.stop < length:
        weights[-OVERLAP:] *= rise[::-1]
    return weights
