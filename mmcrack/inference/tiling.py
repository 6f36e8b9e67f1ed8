"""Predicting a large picture tile by tile."""

import itertools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

SMALLEST_TILE = 320
ALIGNMENT = 32  # tiles start on the network's coarsest grid, so they agree where they overlap


def spans(length: int, tile: int, overlap: int) -> list[slice]:
    """Return the fewest evenly spread slices of at most `tile` that cover `length`, each overlapping the next."""
    if length <= tile:
        return [slice(0, length)]
    count = math.ceil((length - overlap) / (tile - overlap - ALIGNMENT))
    starts = [round(index * (length - overlap) / count / ALIGNMENT) * ALIGNMENT for index in range(count)]
    stops = [start + overlap for start in starts[1:]] + [length]
    return [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]


def predict_tiled(
    image: np.ndarray, predict: Callable[[np.ndarray], np.ndarray], tile: int, overlap: int, workers: int = 1
) -> np.ndarray:
    """Run `predict` on each tile of a picture. Neighbouring tiles cross-fade, with weights that sum to 1."""
    height, width = image.shape[:2]
    if max(height, width) <= tile:
        return predict(image)
    blended = np.zeros((height, width), np.float32)

    def faded(place: tuple[slice, slice]) -> np.ndarray:
        weighted = predict(image[place]) * _fade(place[0], height, overlap)[:, None]
        weighted *= _fade(place[1], width, overlap)
        return weighted

    places = list(itertools.product(spans(height, tile, overlap), spans(width, tile, overlap)))
    with ThreadPoolExecutor(workers) as pool:
        for place, weighted in zip(places, pool.map(faded, places), strict=True):
            blended[place] += weighted
    return np.minimum(blended, 1, out=blended)


def _fade(span: slice, length: int, overlap: int) -> np.ndarray:
    """Return a tile's weights along one axis: 1 in the middle, and falling towards 0 where it overlaps a neighbour."""
    rise = np.sin((np.arange(overlap) + 0.5) / overlap * np.pi / 2) ** 2
    weights = np.ones(span.stop - span.start, np.float32)
    if span.start > 0:
        weights[:overlap] *= rise
    if span.stop < length:
        weights[-overlap:] *= rise[::-1]
    return weights
