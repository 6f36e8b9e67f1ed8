"""The homography between two views of one surface, and the check that it really is one surface.

Brickwork repeats, and the same marker or date stamp shows on many walls, so features alone cannot be trusted.
The grain (the fine specks) of the surface must agree too, over enough of the area that the two views would share.
"""

import cv2
import numpy as np

from mmcrack.inspection.records import View
from mmcrack.matching.features import Features, to_small
from mmcrack.matching.geometry import magnification, project

_FEWEST_INLIERS = 9
_MOST_ZOOM, _MOST_SQUEEZE = 6, 3.5
_BLOCK_PX, _FEWEST_BLOCKS = 20, 14
_LEAST_CORRELATION = 0.22  # of a block's grain; unrelated blocks are within about 0.15 of zero
_PRINT_SPREAD = 62  # a block whose grey levels spread more than this shows print, such as a marker or a ruler
_LEAST_SHARE = 0.35  # of the blocks, that must agree


def fit_homography(first: Features, second: Features) -> tuple[np.ndarray, int] | None:
    """Find the homography from the first view to the second that most features agree with.

    Return it with the number of those features, or None if too few agree or no camera could have such a view.
    """
    if min(len(first.places), len(second.places)) < _FEWEST_INLIERS:
        return None
    a, b = (_root_sift(features.descriptors) for features in (first, second))
    likeness, rows = a @ b.T, np.arange(len(a))
    best, best_back = likeness.argmax(axis=1), likeness.argmax(axis=0)
    nearest = 1 - likeness[rows, best]
    likeness[rows, best] = 0
    kept = (nearest < 0.72 * (1 - likeness.max(axis=1)) + 1e-5) & (best_back[best] == rows)
    # SIFT reports some places twice, with two directions.
    pairs = np.unique(np.hstack([first.places[kept], second.places[best[kept]]]), axis=0)
    if len(pairs) < _FEWEST_INLIERS:
        return None
    homography, agrees = cv2.findHomography(
        pairs[:, :2], pairs[:, 2:], cv2.USAC_MAGSAC, 2.5 * second.pixel, maxIters=1500
    )
    if homography is None or agrees.sum() < _FEWEST_INLIERS:
        return None
    centre = pairs[agrees.ravel() > 0, :2].mean(axis=0)
    homography /= homography[2] @ [*centre, 1]
    step = np.diff(project(homography, centre + np.array([[0, 0], [1, 0], [1, 1]])), axis=0)
    if not np.linalg.det(step) > 0:  # no camera sees a wall mirrored
        return None
    longest, shortest = np.linalg.svd(step, compute_uv=False)
    is_possible = (
        longest / shortest < _MOST_SQUEEZE and 1 / _MOST_ZOOM < longest * first.pixel / second.pixel < _MOST_ZOOM
    )
    return (homography, int(agrees.sum())) if is_possible else None


def _root_sift(descriptors: np.ndarray) -> np.ndarray:
    """Convert SIFT descriptors to RootSIFT (Arandjelović and Zisserman, CVPR 2012)."""
    values = descriptors.astype(np.float32)
    return np.sqrt(values / (values.sum(axis=1, keepdims=True) + 1))


def shows_same_surface(homography: np.ndarray, views: tuple[View, View], greys: tuple[np.ndarray, np.ndarray]) -> bool:
    """Say whether the grain of the two small grey pictures agrees when one is laid over the other."""
    return _agreement(homography, views, greys) >= _LEAST_SHARE


def _agreement(homography: np.ndarray, views: tuple[View, View], greys: tuple[np.ndarray, np.ndarray]) -> float:
    """Return the share of the blocks in the overlap whose grain agrees."""
    between = to_small(views[1], greys[1]) @ homography @ np.linalg.inv(to_small(views[0], greys[0]))
    near, far = greys
    zoom = magnification(between, np.array(near.shape[::-1]) / 2)
    if zoom > 1:  # the nearer view is laid over the further one, which has less detail
        near, far, between, zoom = far, near, np.linalg.inv(between), 1 / zoom
    near = cv2.GaussianBlur(near, (0, 0), 0.5 / max(zoom, 0.1)) if zoom < 0.75 else near
    laid, covered = (cv2.warpPerspective(each, between, far.shape[::-1]) for each in (near, np.full_like(near, 255)))
    share = 0.0
    # A blurred frame or a slightly curved wall agrees only at half size. That counts less, as chance does better too.
    for weight in (1, 0.7):
        if min(far.shape) >= _BLOCK_PX:
            share = max(share, weight * _agreeing_share(laid, far, covered))
        if share >= _LEAST_SHARE or min(far.shape) < 10 * _BLOCK_PX:
            break
        laid, far, covered = (cv2.pyrDown(each) for each in (laid, far, covered))
    return share


def _agreeing_share(first: np.ndarray, second: np.ndarray, covered: np.ndarray) -> float:
    """Return the share of the usable blocks in which two aligned pictures have the same grain, or 0 if too few do."""

    def by_block(values: np.ndarray) -> np.ndarray:
        rows, columns = (side // _BLOCK_PX for side in values.shape)
        return cv2.resize(
            values[: rows * _BLOCK_PX, : columns * _BLOCK_PX], (columns, rows), interpolation=cv2.INTER_AREA
        )

    a, b = (_grain(picture) for picture in (first, second))
    power_a, power_b = by_block(a * a), by_block(b * b)
    usable = (by_block(covered) > 250) & (np.maximum(power_a, power_b) > 0.02)  # overexposed sky has no grain
    grey = second.astype(np.float32)
    usable &= by_block(grey * grey) - by_block(grey) ** 2 < _PRINT_SPREAD**2
    agrees = usable & (by_block(a * b) > _LEAST_CORRELATION * np.sqrt(power_a * power_b) + 1e-3)
    return float(agrees.sum() / usable.sum()) if agrees.sum() >= _FEWEST_BLOCKS else 0.0


def _grain(picture: np.ndarray) -> np.ndarray:
    """Return a map of the surface's specks, all at about the same strength.

    This is the determinant of the Hessian, which is zero along any line. So joints and edges, which repeat, are left
    out.
    """
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (7, 7), 1.3)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    # Divided by the stronger curvature, or a joint would magnify the noise that lies on it.
    return ((xx * yy - xy * xy) / (np.abs(xx + yy) + 4)).clip(-0.7, 0.7)
