"""Looking at a picture from further away, for cracks wider than the network can take in."""

from collections.abc import Callable

import cv2
import numpy as np

from mmcrack.inference.masking import to_mask

_STEP = 4
_SMALLEST_SIDE = 64
_WIDE_PX = 11  # at the reduced size


def add_wide_cracks(
    probability: np.ndarray, image: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Raise `probability`, in place, where a picture a quarter the size shows a crack that is still wide.

    Narrower cracks are left to the full-size pass, which draws them more exactly.
    """
    if min(image.shape[:2]) < _STEP * _SMALLEST_SIDE:
        return probability
    small = image
    for _ in range(2):  # two halvings are much quicker than one quartering
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    coarse = predict(small)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDE_PX, _WIDE_PX))
    cores = cv2.erode((coarse > 0.5).view(np.uint8), disc)
    if not cores.any():
        return probability
    wide = cv2.dilate(cores & to_mask(coarse, 0.5), disc, iterations=2)
    enlarged = cv2.resize(coarse * wide, None, fx=_STEP, fy=_STEP, interpolation=cv2.INTER_LINEAR)
    shared = np.s_[: min(len(enlarged), len(probability)), : min(enlarged.shape[1], probability.shape[1])]
    np.maximum(probability[shared], enlarged[shared], out=probability[shared])
    return probability
