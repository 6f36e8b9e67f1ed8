"""From probabilities to a mask."""

import cv2
import numpy as np

_FAINTEST = 0.4  # of the threshold
_SHORTEST_PX = 28


def to_mask(probability: np.ndarray, threshold: float) -> np.ndarray:
    """The pixels above the threshold, joined by the faint stretches between them, less the specks.

    A faint stretch is cut at the same share of its own peak as a confident one, so following it does not
    fatten the rest. A closing then mends the gap that this leaves where the two meet.
    """
    level = cv2.convertScaleAbs(probability, alpha=255)
    nearby, faint = np.ones((5, 5), np.uint8), level > round(255 * _FAINTEST * threshold)
    crest = faint & (level > cv2.convertScaleAbs(cv2.dilate(level, nearby), alpha=threshold))
    candidates = faint & cv2.morphologyEx(crest.view(np.uint8), cv2.MORPH_CLOSE, nearby).view(bool)
    places = np.flatnonzero(candidates)
    if not len(places):
        return candidates
    count, pieces = cv2.connectedComponents(candidates.view(np.uint8))
    piece = pieces.ravel()[places]
    confident = np.bincount(piece, probability.ravel()[places] > threshold, count)
    rows, columns = np.divmod(places, probability.shape[1])
    size = np.hypot(_extent(piece, rows, count), _extent(piece, columns, count))
    shortest = min(_SHORTEST_PX, max(probability.shape) / 2)
    kept = (size >= shortest) & (confident >= shortest / 2)
    candidates.ravel()[places] = kept[piece]
    return candidates


def _extent(piece: np.ndarray, coordinate: np.ndarray, count: int) -> np.ndarray:
    low, high = np.full(count, coordinate.max()), np.zeros(count, coordinate.dtype)
    np.minimum.at(low, piece, coordinate)
    np.maximum.at(high, piece, coordinate)
    return high - low + 1
