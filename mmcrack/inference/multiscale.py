"""Looking at a picture at several sizes: enlarged for hairlines, and reduced for very wide cracks."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np

_REDUCTION = 4
_SMALLEST_SIDE = 64  # of a reduced picture
_THUMBNAIL_PX = 160  # a smaller picture gives the network too little context until it is enlarged
_LEAST_DOUBT = 0.002  # probabilities are kept this far from 0 and 1 before they are combined
_WIDE_PX = 9  # at the reduced size


def predict_multiscale(
    image: np.ndarray,
    predict: Callable[[np.ndarray], np.ndarray],
    threshold: float,
    enlarge_up_to: int,
    side_by_side: bool = False,
) -> np.ndarray:
    """Return the crack probabilities of an RGB picture.

    Args:
        predict: gives the probabilities of a picture at the size that it has.
        enlarge_up_to: a picture of at most this many pixels is also looked at twice as large.
        side_by_side: predict the reduced picture in a second thread, to use cores that the first one leaves idle.
    """
    if min(image.shape[:2]) < _REDUCTION * _SMALLEST_SIDE:
        return _predict_fine(image, predict, enlarge_up_to)
    predict_coarse = partial(predict_multiscale, _halved(_halved(image)), predict, threshold, 0)
    with ThreadPoolExecutor(1) as pool:
        get_coarse = pool.submit(predict_coarse).result if side_by_side else predict_coarse
        probability = _predict_fine(image, predict, enlarge_up_to)
        _add_wide_cracks(probability, get_coarse(), threshold)
    return probability


def _predict_fine(image: np.ndarray, predict: Callable[[np.ndarray], np.ndarray], enlarge_up_to: int) -> np.ndarray:
    """Return the probabilities at full size. A small enough picture is also predicted at twice its size."""
    probability = predict(image)
    if probability.size > enlarge_up_to:
        return probability
    enlarged = _halved(predict(cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)))
    return enlarged if max(probability.shape) < _THUMBNAIL_PX else _combined(probability, enlarged)


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Combine two maps of probabilities by the geometric mean of their odds.

    Both are clipped first, so that a 0 or a 1 in one map cannot decide the result alone.
    """
    first, second = (each.clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT) for each in (first, second))
    crack, no_crack = np.sqrt(first * second), np.sqrt((1 - first) * (1 - second))
    return crack / (crack + no_crack)


def _halved(image: np.ndarray) -> np.ndarray:
    """Return the picture at half its size. Halving twice is much quicker than reducing to a quarter at once."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _add_wide_cracks(probability: np.ndarray, coarse: np.ndarray, threshold: float) -> None:
    """Raise `probability` in place where a crack is still wide in the reduced picture.

    Narrower cracks are left to the full-size pass, which draws them more exactly.
    """
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDE_PX, _WIDE_PX))
    cores = cv2.erode((coarse > threshold).view(np.uint8), disc)
    if cores.any():
        wide = coarse * cv2.dilate(cores, disc, iterations=2)
        enlarged = cv2.resize(wide, None, fx=_REDUCTION, fy=_REDUCTION, interpolation=cv2.INTER_LINEAR)
        shared = np.s_[: min(len(enlarged), len(probability)), : min(enlarged.shape[1], probability.shape[1])]
        np.maximum(probability[shared], enlarged[shared], out=probability[shared])
