"""Reduce a prediction and its label to the few counts that all the metrics need."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

THRESHOLDS = np.arange(100) / 100
TOLERANCE_PX = 2
CENTERLINE_TOLERANCE_PX = 4

_THRESHOLDS_PASSED_BY_BYTE = np.searchsorted(THRESHOLDS, np.arange(256) / 255).astype(np.uint8)


@dataclass(frozen=True)
class ImageCounts:
    """Counts that can be summed over images. A confusion is (TP, FP, FN, TN); a ratio is (part, whole)."""

    name: str
    confusion: np.ndarray  # (4,), at the working threshold
    sweep: np.ndarray  # (100, 4), at each of THRESHOLDS
    published_sweep: np.ndarray  # (100, 4), of the published protocol's map
    tolerant: np.ndarray  # (2, 2): precision and recall
    cl_dice: np.ndarray  # (2, 2): precision and recall
    cl_iou: np.ndarray  # (2,)


def published_map(logits: np.ndarray) -> np.ndarray:
    """Make the 8-bit map of the published protocol: logits over their maximum, or zeros if none is positive."""
    peak = float(logits.max())
    if peak <= 0:
        return np.zeros(logits.shape, np.uint8)
    return np.rint(np.maximum(logits, 0) / peak * 255).astype(np.uint8)


def count_image(
    name: str,
    prediction: np.ndarray,
    label: np.ndarray,
    threshold: float = 0.5,
    published: np.ndarray | None = None,
    ignored: np.ndarray | None = None,
) -> ImageCounts:
    """Count one image.

    Args:
        prediction: (H, W) probabilities, as floats or as uint8 with 255 for 1.
        label: (H, W) booleans.
        published: the `published_map`, where it is not the prediction itself.
        ignored: (H, W) booleans, for the pixels that count neither as crack nor as background.
    """
    uncounted = np.zeros(4, int)
    if ignored is not None and ignored.any():
        # They become true negatives at every threshold, and are taken off that count at the end.
        prediction, label, uncounted[3] = prediction * ~ignored, label & ~ignored, np.count_nonzero(ignored)
        published = None if published is None else published * ~ignored
    marked = prediction > (threshold * 255 if prediction.dtype == np.uint8 else threshold)
    hits, marked_area, label_area = (np.count_nonzero(mask) for mask in (marked & label, marked, label))
    confusion = np.array([hits, marked_area - hits, label_area - hits, label.size - marked_area - label_area + hits])
    sweep = _sweep(prediction, label) - uncounted
    marked_line, label_line = _skeleton(marked), _skeleton(label)
    near_label_line = _dilate(label_line, CENTERLINE_TOLERANCE_PX)
    line_found, line_length = _share(label_line, _dilate(marked_line, CENTERLINE_TOLERANCE_PX))
    return ImageCounts(
        name=name,
        confusion=confusion - uncounted,
        sweep=sweep,
        published_sweep=sweep if published is None else _sweep(published, label) - uncounted,
        tolerant=np.array([_share(marked, _dilate(label, TOLERANCE_PX)), _share(label, _dilate(marked, TOLERANCE_PX))]),
        cl_dice=np.array([_share(marked_line, label), _share(label_line, marked)]),
        cl_iou=np.array([line_found, line_length + np.count_nonzero(marked_line & ~near_label_line)]),
    )


def _sweep(prediction: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Count the (100, 4) confusions at every threshold, from two histograms."""
    if prediction.dtype == np.uint8:
        passed = cv2.LUT(prediction, _THRESHOLDS_PASSED_BY_BYTE)
    else:
        passed = np.searchsorted(THRESHOLDS.astype(prediction.dtype), prediction)
    on_crack = np.bincount(passed[label], minlength=len(THRESHOLDS) + 1)
    on_background = np.bincount(passed.ravel(), minlength=len(THRESHOLDS) + 1) - on_crack
    misses, rejections = on_crack.cumsum()[:-1], on_background.cumsum()[:-1]
    return np.stack([on_crack.sum() - misses, on_background.sum() - rejections, misses, rejections], axis=1)


def _share(mask: np.ndarray, region: np.ndarray) -> tuple[int, int]:
    return int(np.count_nonzero(mask & region)), int(np.count_nonzero(mask))


def _dilate(mask: np.ndarray, radius: int) -> np.ndarray:
    dy, dx = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return cv2.dilate(mask.view(np.uint8), (dx**2 + dy**2 <= radius**2).view(np.uint8)).view(bool)


def _skeleton(mask: np.ndarray) -> np.ndarray:
    """Thin a mask to its centre lines. Only the marked box is thinned, since thinning passes over it many times."""
    skeleton = np.zeros_like(mask)
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if width:
        box = np.s_[top : top + height, left : left + width]
        skeleton[box] = skeletonize(mask[box])
    return skeleton
