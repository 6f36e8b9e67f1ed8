"""From probabilities to whole cracks, each with a confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmcrack.inference.joining import bridge_gaps
from mmcrack.measure.graph import components, link_pixels, pixel_keys

_FAINTEST = 0.6  # of the threshold
_LARGEST_STONE_PX = 120  # a smaller hole in a mask is something that lies in the crack
_SHORTEST_PX, _STOUT_PX = 36, 12
_BAND_PX, _HALO_PX = 128, 6
_USUAL_SIDE, _LONGEST_SIDE = 512, 2048


@dataclass(frozen=True)
class Candidates:
    """Everything that might be a crack.

    Attributes:
        places: (P,) flat indices of their pixels.
        crack: (P,) the candidate that each pixel belongs to.
        evidence: (N, 3) for each candidate: 1, the logarithm of its extent, and the log-odds of its pixels.
    """

    places: np.ndarray
    crack: np.ndarray
    evidence: np.ndarray


def confidence_map(
    probability: np.ndarray, image: np.ndarray, threshold: float, calibration: Sequence[float]
) -> np.ndarray:
    """An (H, W) uint8 map that is 0 off the cracks, and on each crack its confidence, with 255 for 1.

    A crack is kept if its confidence passes the threshold. `calibration` holds the weights of its evidence.
    """
    found = find_candidates(probability, image, threshold)
    confidence = 1 / (1 + np.exp(-found.evidence @ calibration))
    levels = np.where(confidence > threshold, np.maximum(np.rint(confidence * 255), 1), 0).astype(np.uint8)
    result = np.zeros(probability.shape, np.uint8)
    result.ravel()[found.places] = levels[found.crack]
    return result


def find_candidates(probability: np.ndarray, image: np.ndarray, threshold: float) -> Candidates:
    """The pixels above the threshold, with the faint stretches that lead on from them and the gaps between them."""
    marked = _marked(probability, threshold)
    places, piece = _pieces(marked)
    is_faint = (np.bincount(piece, probability.ravel()[places] > threshold) == 0)[piece]
    marked.ravel()[places[is_faint]] = 0
    places, piece = places[~is_faint], piece[~is_faint]
    if not len(places):
        return Candidates(places, piece, np.empty((0, 3)))
    contours, hierarchy = cv2.findContours(marked, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    outlines = [contour[:, 0] for contour, links in zip(contours, hierarchy[0], strict=True) if links[3] < 0]
    holes = [contour for contour, links in zip(contours, hierarchy[0], strict=True) if links[3] >= 0]
    stones = [hole for hole in holes if cv2.contourArea(hole) < _LARGEST_STONE_PX]
    if stones:
        cv2.fillPoly(marked, stones, (1,))
    if bridge_gaps(marked, outlines, image, probability) or stones:
        places, piece = _pieces(marked)
    crack = np.unique(piece, return_inverse=True)[1]
    # In a large picture a short mark is more often a scratch or a pit, as there is more room for those.
    unit = (min(max(probability.shape), _LONGEST_SIDE) / _USUAL_SIDE) ** 0.5
    extent = np.hypot(*(_extent(crack, axis) for axis in np.divmod(places, probability.shape[1])))
    # A stout mark must be longer too, or it is a pit, unless it is the picture that is too small to show its length.
    extent /= np.maximum(unit, np.bincount(crack) / extent / _STOUT_PX * (extent < min(probability.shape) / 2))
    weights = probability.ravel()[places].astype(float)
    strength = (np.bincount(crack, weights**2) / np.bincount(crack, weights)).clip(0.01, 0.99)
    evidence = np.column_stack([np.ones(len(extent)), np.log(extent), np.log(strength / (1 - strength))])
    is_long = extent >= _SHORTEST_PX
    return Candidates(places[is_long[crack]], (is_long.cumsum() - 1)[crack[is_long[crack]]], evidence[is_long])


def _marked(probability: np.ndarray, threshold: float) -> np.ndarray:
    """The `_crests` of the whole map. Most of it is empty, so each band of rows is cut down to what it holds."""
    marked = np.zeros(probability.shape, np.uint8)
    for top in range(0, len(probability), _BAND_PX):
        start = max(top - _HALO_PX, 0)
        band = probability[start : top + _BAND_PX + _HALO_PX]
        if len(columns := np.flatnonzero(band.max(axis=0) > _FAINTEST * threshold)):
            across = slice(max(columns[0] - _HALO_PX, 0), columns[-1] + _HALO_PX + 1)
            crests = _crests(cv2.convertScaleAbs(band[:, across], alpha=255), threshold)
            marked[top : top + _BAND_PX, across] = crests[top - start :][:_BAND_PX]
    return marked


def _crests(level: np.ndarray, threshold: float) -> np.ndarray:
    """A uint8 mask of the lines in a map of probabilities as bytes.

    A faint stretch is cut at the same share of its own peak as a confident one, so following it does not
    fatten the rest. A closing then mends the gap that this leaves where the two meet.
    """
    nearby = np.ones((5, 5), np.uint8)
    faint = cv2.threshold(level, round(255 * _FAINTEST * threshold), 1, cv2.THRESH_BINARY)[1]
    cut = cv2.LUT(cv2.dilate(level, nearby), np.rint(np.arange(256) * threshold).astype(np.uint8))
    crest = cv2.bitwise_and(faint, cv2.compare(level, cut, cv2.CMP_GT))
    return cv2.bitwise_and(faint, cv2.morphologyEx(crest, cv2.MORPH_CLOSE, nearby))


def _pieces(marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the marked pixels, and the connected piece that each lies in."""
    places = np.flatnonzero(marked.view(bool))
    if not len(places):
        return places, places
    keys = pixel_keys(np.column_stack(np.divmod(places, marked.shape[1])[::-1]))
    return places, components(link_pixels(keys), len(keys))


def _extent(crack: np.ndarray, coordinate: np.ndarray) -> np.ndarray:
    low, high = np.full(crack.max() + 1, coordinate.max()), np.zeros(crack.max() + 1, coordinate.dtype)
    np.minimum.at(low, crack, coordinate)
    np.maximum.at(high, crack, coordinate)
    return high - low + 1
