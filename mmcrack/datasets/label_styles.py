"""The public sets disagree about how wide a crack is. These keep of each label only what can be trusted.

Each takes an RGB picture and its boolean mask, and returns 0, 1, or IGNORE where the label says nothing.
"""

import cv2
import numpy as np

from mmcrack.datasets.transforms import IGNORE


def exact(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The label follows the crack's edges."""
    return mask.astype(np.uint8)


def line(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The label is a thin line, so the pixels beside it may be crack too."""
    return _trusting(mask, doubtful=_grow(mask, 2))


def outline(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The label is a loose outline: its darker part is crack, and the rest may be."""
    if not mask.any():
        return mask.astype(np.uint8)
    grey = _grey(image, 1.0)
    outside = (~mask).astype(np.float32)
    surround = cv2.blur(grey * outside, (61, 61)) / np.maximum(cv2.blur(outside, (61, 61)), 1e-3)
    darkest = cv2.blur(cv2.erode(grey, np.ones((11, 11), np.uint8)), (5, 5))
    dark = grey < (surround + darkest) / 2
    return _trusting(mask & dark, doubtful=_grow(mask & dark, 1) | mask | (_grow(mask, 4) & dark))


def unlabelled(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A close-up known to hold a crack, with no label: its long dark regions are crack."""
    grey = _grey(image, 1.5)
    surface, darkest = np.percentile(grey, [60, 0.5])
    darkness = (surface - grey) / max(surface - darkest, 1)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats((darkness > 0.5).view(np.uint8))
    is_long = boxes[:, 2:4].max(axis=1) > min(grey.shape) / 4
    crack = is_long[pieces] & (pieces > 0)
    if not 0 < crack.mean() < 0.3:
        return np.full(grey.shape, IGNORE, np.uint8)
    return _trusting(crack, doubtful=_grow(crack, 2) | _grow(darkness > 0.3, 2))


STYLES = {style.__name__: style for style in (exact, line, outline, unlabelled)}


def _trusting(crack: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    return np.where(crack, 1, doubtful * IGNORE).astype(np.uint8)


def _grow(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)) > 0


def _grey(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), sigma)
