"""Local features of a view, and the same view as a small grey picture to check a match on."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mmcrack.images import shrink
from mmcrack.inspection.records import View
from mmcrack.report.drawings import preview_file

_SMALLEST_PX, _MOST_FEATURES = 288, 1200
_PIXELS_A_FEATURE = 110


@dataclass(frozen=True)
class Features:
    """The SIFT features of one view."""

    places: np.ndarray  # (N, 2) in the view's own pixels, the strongest first
    descriptors: np.ndarray  # (N, 128) uint8
    pixel: float  # how many of the view's pixels make one of the picture that they were found in


def small_grey(folder: Path, view: View) -> np.ndarray:
    """Read the view's preview in grey. It is always a JPEG, whose brightness alone decodes in a third of the time."""
    return cv2.imdecode(np.fromfile(folder / preview_file(view), np.uint8), cv2.IMREAD_GRAYSCALE)


def to_small(view: View, small: np.ndarray) -> np.ndarray:
    """Return the homography from a view's pixels to those of a reduced copy."""
    x, y = small.shape[1] / view.width, small.shape[0] / view.height
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def find_features(grey: np.ndarray, view: View) -> Features:
    """Find SIFT features. The contrast is evened out first, so that plain concrete gets its share of them."""
    grey = shrink(grey, max(_SMALLEST_PX, max(view.width, view.height) // 2))  # SIFT itself doubles the size
    detail = grey.astype(np.float32) - cv2.blur(grey.astype(np.float32), (25, 25))
    evened = (128 + 30 * detail / (cv2.blur(np.abs(detail), (35, 35)) + 1.5)).clip(0, 255).astype(np.uint8)
    count = min(grey.size // _PIXELS_A_FEATURE, _MOST_FEATURES) + 1
    sift = cv2.SIFT_create(count, 3, 0.03, 10, 1.6, cv2.CV_8U, True)
    points, descriptors = sift.detectAndCompute(evened, None) if min(grey.shape) >= 16 else ((), np.empty(0))
    if not len(points):
        return Features(np.empty((0, 2)), np.empty((0, 128), np.uint8), 1)
    # Large features survive blur and a change of distance.
    order = np.argsort([-point.response * point.size**0.5 for point in points], kind="stable")
    back = np.linalg.inv(to_small(view, grey))
    places = cv2.KeyPoint_convert(points)[order] @ back[:2, :2] + back[:2, 2]
    return Features(places, descriptors[order], back[0, 0])


def sharpness(grey: np.ndarray) -> float:
    """Return the strength of the finest detail divided by that of coarser detail. Exposure does not change it."""
    fine, coarse = (cv2.meanStdDev(cv2.Laplacian(each, cv2.CV_16S))[1].item() for each in (grey, cv2.pyrDown(grey)))
    return (fine + 0.1) / (coarse + 0.1)
