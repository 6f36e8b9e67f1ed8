"""From probabilities to a mask."""

import cv2
import numpy as np

_FAINTEST = 0.4  # of the threshold
_SHORTEST_PIECE_PX = 28
_SHORTEST_CHAIN_PX = 64
_CELL_PX = 12  # pieces within two or three such cells of each other form a chain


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
    shortest = min(_SHORTEST_PIECE_PX, max(probability.shape) / 2)
    kept = ((_spans(piece, rows, columns) >= shortest) & (confident >= shortest / 2))[piece]
    if kept.any():
        kept[kept] = _in_long_chain(rows[kept], columns[kept], probability.shape)
    candidates.ravel()[places] = kept
    return candidates


def _in_long_chain(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A faint crack comes out as a chain of short pieces. A short piece on its own is a scratch or a pit."""
    cells = np.zeros([side // _CELL_PX + 1 for side in shape], np.uint8)
    cell = rows // _CELL_PX, columns // _CELL_PX
    cells[cell] = 1
    chain = cv2.connectedComponents(cv2.dilate(cells, np.ones((3, 3), np.uint8)))[1][cell]
    return (_spans(chain, rows, columns) >= min(_SHORTEST_CHAIN_PX, max(shape) / 2))[chain]


def _spans(group: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The diagonal of each group's box."""
    count = group.max() + 1
    return np.hypot(_extent(group, rows, count), _extent(group, columns, count))


def _extent(piece: np.ndarray, coordinate: np.ndarray, count: int) -> np.ndarray:
    low, high = np.full(count, coordinate.max()), np.zeros(count, coordinate.dtype)
    np.minimum.at(low, piece, coordinate)
    np.maximum.at(high, piece, coordinate)
    return high - low + 1
