"""From counts to the four groups of metrics."""

from collections.abc import Sequence

import numpy as np

from mmcrack.scoring.counts import ImageCounts

Scores = dict[str, dict[str, float]]


def summarize(images: Sequence[ImageCounts]) -> Scores:
    """Score a set of images. Returns `{group: {name: value}}`, with every value from 0 to 1."""
    confusions = np.stack([image.confusion for image in images])
    sweeps = np.stack([image.sweep for image in images])
    published = np.stack([image.published_sweep for image in images])
    pooled, at_zero = confusions.sum(axis=0), published[:, 0].sum(axis=0)
    line_found, line_total = np.sum([image.cl_iou for image in images], axis=0)
    groups = {
        "pooled": {
            "precision": precision(pooled),
            "recall": recall(pooled),
            "f1": f1(pooled),
            "iou": iou(pooled),
            "miou": mean_iou(pooled),
            "global_accuracy": _divide(pooled[0] + pooled[3], pooled.sum()),
            "class_accuracy": (recall(pooled) + recall(pooled[::-1])) / 2,
            "ods": f1(sweeps.sum(axis=0)).max(),
            "ois": f1(sweeps).max(axis=1).mean(),
        },
        "published": {
            "ods": f1(published).mean(axis=0).max(),
            "ois": f1(published).max(axis=1).mean(),
            "precision": precision(at_zero),
            "recall": recall(at_zero),
            "f1": f1(at_zero),
            "miou": mean_iou(published).mean(axis=0).max(),
        },
        "tolerant": {"f1": _harmonic_mean(np.sum([image.tolerant for image in images], axis=0))},
        "centerline": {
            "cl_dice": _harmonic_mean(np.sum([image.cl_dice for image in images], axis=0)),
            "cl_iou": _divide(line_found, line_total, empty=1),
        },
    }
    crack_free = confusions[confusions[:, 0] + confusions[:, 2] == 0]
    if len(crack_free):
        groups["crack_free"] = {"marked": (crack_free[:, 1] > 0).mean()}
    return {group: {name: float(value) for name, value in values.items()} for group, values in groups.items()}


# Each of these takes (..., 4) confusions. Reversing that axis swaps crack and background.


def precision(confusion: np.ndarray) -> np.ndarray:
    return _divide(confusion[..., 0], confusion[..., 0] + confusion[..., 1])


def recall(confusion: np.ndarray) -> np.ndarray:
    return _divide(confusion[..., 0], confusion[..., 0] + confusion[..., 2])


def f1(confusion: np.ndarray) -> np.ndarray:
    return _divide(2 * confusion[..., 0], confusion[..., 0] + confusion[..., :3].sum(axis=-1), empty=1)


def iou(confusion: np.ndarray) -> np.ndarray:
    return _divide(confusion[..., 0], confusion[..., :3].sum(axis=-1), empty=1)


def mean_iou(confusion: np.ndarray) -> np.ndarray:
    return (iou(confusion) + iou(confusion[..., ::-1])) / 2


def _harmonic_mean(ratios: np.ndarray) -> np.ndarray:
    if not ratios[:, 1].any():
        return np.array(1.0)
    first, second = _divide(ratios[:, 0], ratios[:, 1])
    return _divide(2 * first * second, first + second)


def _divide(part: np.ndarray, whole: np.ndarray, empty: float = 0) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), float(empty)), where=whole != 0)
