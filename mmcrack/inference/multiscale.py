"""Looking at a picture at several sizes: enlarged for hairlines, and reduced for very wide cracks."""

from collections.abc import Callable

import cv2
import numpy as np

_REDUCTION = 4
_SMALLEST_SIDE = 64  # of a reduced picture
_THUMBNAIL_PX = 160  # a smaller picture gives the network too little context until it is enlarged
_LEAST_DOUBT = 0.002
_WIDE_PX = 9  # at the reduced size


def predict_multiscale(
    image: np.ndarray, predict: Callable[[np.ndarray], np.ndarray], threshold: float, enlarge_up_to: int
) -> np.ndarray:
    """The crack probabilities of an RGB picture.

    Args:
        predict: gives the probabilities of a picture at the size that it has.
        enlarge_up_to: a picture of at most this many pixels is also looked at twice as large.
    """
    height, width = image.shape[:2]
    probability = predict(image)
    if height * width <= enlarge_up_to:
        enlarged = predict(cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC))
        is_thumbnail = max(height, width) < _THUMBNAIL_PX
        probability = _halved(enlarged) if is_thumbnail else _combined(probability, _halved(enlarged))
    if min(height, width) >= _REDUCTION * _SMALLEST_SIDE:
        coarse = predict_multiscale(_halved(_halved(image)), predict, threshold, 0)
        _add_wide_cracks(probability, coarse, threshold)
    return probability


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The probabilities whose odds are the geometric mean of the two. Neither can be certain enough to veto alone."""
    first, second = (each.clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT) for each in (first, second))
    crack, no_crack = np.sqrt(first * second), np.sqrt((1 - first) * (1 - second))
    return crack / (crack + no_crack)


def _halved(image: np.ndarray) -> np.ndarray:
    """Two halvings are much quicker than one quartering."""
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
