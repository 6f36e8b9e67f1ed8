"""Turning a map of probabilities into whole cracks, each with a confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmcrack.inference.joining import bridge_gaps
from mmcrack.measure.graph import components, link_pixels, pixel_keys

_FAINTEST = 0.6  # the lowest probability that can be part of a crack, as a share of the threshold
_LARGEST_STONE_PX = 120  # a hole in the mask with a smaller area is taken for a stone in the crack, and is filled
_SHORTEST_PX, _THICK_PX = 36, 12
_BAND_PX, _BAND_MARGIN_PX = 128, 6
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
    """Return an (H, W) uint8 map that holds each crack's confidence (255 means 1), and 0 off the cracks.

    A crack is kept if its confidence passes the threshold. `calibration` holds the weights of `Candidates.evidence`.
    """
    found = find_candidates(probability, image, threshold)
    confidence = 1 / (1 + np.exp(-found.evidence @ calibration))
    levels = np.where(confidence > threshold, np.maximum(np.rint(confidence * 255), 1), 0).astype(np.uint8)
    result = np.zeros(probability.shape, np.uint8)
    result.ravel()[found.places] = levels[found.crack]
    return result


def find_candidates(probability: np.ndarray, image: np.ndarray, threshold: float) -> Candidates:
    """Find everything that might be a crack.

    A candidate has pixels above the threshold. It also takes in the fainter lines that continue from those pixels, and
    the short gaps between its pieces. Marks that are too short are left out.
    """
    marked = _ridge_mask_in_bands(probability, threshold)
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
    # A thick mark must also be longer, or it is a pit. This does not apply if it spans half the picture or more.
    extent /= np.maximum(unit, np.bincount(crack) / extent / _THICK_PX * (extent < min(probability.shape) / 2))
    weights = probability.ravel()[places].astype(float)
    strength = (np.bincount(crack, weights**2) / np.bincount(crack, weights)).clip(0.01, 0.99)
    evidence = np.column_stack([np.ones(len(extent)), np.log(extent), np.log(strength / (1 - strength))])
    is_long = extent >= _SHORTEST_PX
    return Candidates(places[is_long[crack]], (is_long.cumsum() - 1)[crack[is_long[crack]]], evidence[is_long])


def _ridge_mask_in_bands(probability: np.ndarray, threshold: float) -> np.ndarray:
    """Return the `_ridge_mask` of the whole map.

    Most of the map is empty, so in each band of rows only the columns that may hold a crack are processed.
    """
    marked = np.zeros(probability.shape, np.uint8)
    for top in range(0, len(probability), _BAND_PX):
        start = max(top - _BAND_MARGIN_PX, 0)
        band = probability[start : top + _BAND_PX + _BAND_MARGIN_PX]
        if len(columns := np.flatnonzero(band.max(axis=0) > _FAINTEST * threshold)):
            across = slice(max(columns[0] - _BAND_MARGIN_PX, 0), columns[-1] + _BAND_MARGIN_PX + 1)
            ridges = _ridge_mask(cv2.convertScaleAbs(band[:, across], alpha=255), threshold)
            marked[top : top + _BAND_PX, across] = ridges[top - start :][:_BAND_PX]
    return marked


def _ridge_mask(level: np.ndarray, threshold: float) -> np.ndarray:
    """Return a uint8 mask of the lines in a uint8 map of probabilities.

    Each pixel is compared with the peak near it, so a faint line is cut at the same share of its peak as a strong one.
    Faint lines are then kept without making strong ones wider. A morphological closing fills the gap that this leaves
    where the two meet.

    A faint stretch is cut at the same share of its own peak as a confident one, so following it does not
    fatten the rest. A closing then mends the gap that this leaves where the two meet.
    """
    nearby = np.ones((5, 5), np.uint8)
    faint = cv2.threshold(level, round(255 * _FAINTEST * threshold), 1, cv2.THRESH_BINARY)[1]
    cut = cv2.LUT(cv2.dilate(level, nearby), np.rint(np.arange(256) * threshold).astype(np.uint8))
    ridge = cv2.bitwise_and(faint, cv2.compare(level, cut, cv2.CMP_GT))
    return cv2.bitwise_and(faint, cv2.morphologyEx(ridge, cv2.MORPH_CLOSE, nearby))


def _pieces(marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the flat indices of the marked pixels, and the number of the connected piece that each lies in."""
    places = np.flatnonzero(marked.view(bool))
    if not len(places):
        return places, places
    keys = pixel_keys(np.column_stack(np.divmod(places, marked.shape[1])[::-1]))
    return places, components(link_pixels(keys), len(keys))


def _extent(crack: np.ndarray, coordinate: np.ndarray) -> np.ndarray:
    """Return how many pixels each crack spans along one axis, given each pixel's crack and its `coordinate`."""
    low, high = np.full(crack.max() + 1, coordinate.max()), np.zeros(crack.max() + 1, coordinate.dtype)
    np.minimum.at(low, crack, coordinate)
    np.maximum.at(high, crack, coordinate)
    return high - low + 1
