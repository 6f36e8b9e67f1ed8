"""Finding pictures that show the same thing: copies, turned or mirrored copies, and overlapping crops."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmcrack.images import shrink

_THUMBNAIL = 32
_LEAST_CORRELATION = 0.97
_LEAST_MATCHES = 14
_MOST_DIFFERING_BITS = 40


@dataclass(frozen=True)
class Fingerprint:
    """What a picture is compared by: a thumbnail of its detail, and its corners with their descriptors."""

    thumbnail: np.ndarray
    points: np.ndarray
    descriptors: np.ndarray


def fingerprint(image: np.ndarray) -> Fingerprint:
    grey = shrink(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 1024)
    small = cv2.resize(grey.astype(np.float32), (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)  # even lighting alone would make all walls alike
    corners = cv2.ORB.create(300, fastThreshold=10)
    keypoints, descriptors = corners.detectAndCompute(grey, None) if min(grey.shape) >= 8 else ((), None)
    return Fingerprint(
        detail / (np.linalg.norm(detail) + 1e-3),
        np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2),
        np.empty((0, 32), np.uint8) if descriptors is None else descriptors,
    )


def related_pairs(prints: Sequence[Fingerprint]) -> set[tuple[int, int]]:
    """Find the pairs of pictures that are copies or overlap, as indices with the smaller first."""
    return _copies(prints) | _overlaps(prints)


def _copies(prints: Sequence[Fingerprint]) -> set[tuple[int, int]]:
    """Find the pairs whose thumbnails match after some turn or mirroring."""
    thumbnails, pairs = np.stack([item.thumbnail for item in prints]), set()
    flat = thumbnails.reshape(len(prints), -1)
    for start in range(0, len(prints), 1024):
        block = thumbnails[start : start + 1024]
        for view in (np.rot90(side, turns, (1, 2)) for side in (block, block[:, ::-1]) for turns in range(4)):
            alike = np.argwhere(view.reshape(len(block), -1) @ flat.T > _LEAST_CORRELATION).tolist()
            pairs |= {(start + first, second) for first, second in alike if start + first < second}
    return pairs


def _overlaps(prints: Sequence[Fingerprint]) -> set[tuple[int, int]]:
    """Find the pairs with many corners that look alike and that one shift, turn and zoom brings together."""
    owner = np.repeat(np.arange(len(prints)), [len(item.points) for item in prints])
    points = np.concatenate([item.points for item in prints])
    matches = _similar_descriptors(np.concatenate([item.descriptors for item in prints]))
    matches = matches[owner[matches[:, 0]] < owner[matches[:, 1]]]
    keys = owner[matches] @ [len(prints), 1]
    order, pairs = np.argsort(keys), set()
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    for start, count in zip(starts[counts >= _LEAST_MATCHES], counts[counts >= _LEAST_MATCHES], strict=True):
        first, second = matches[order[start : start + count]].T
        _, agree = cv2.estimateAffinePartial2D(points[first], points[second], ransacReprojThreshold=2)
        # Counted by place, since one corner is found again at every scale.
        if agree is not None and len(np.unique(points[first][agree[:, 0] > 0] // 8, axis=0)) >= _LEAST_MATCHES:
            pairs.add((int(owner[first[0]]), int(owner[second[0]])))
    return pairs


def _similar_descriptors(descriptors: np.ndarray) -> np.ndarray:
    """Find the (M, 2) pairs of close descriptors.

    They nearly always agree in some run of 24 bits, so sorting finds them.
    """
    found = [np.empty((0, 2), int)]
    for byte in range(0, 30, 2):
        keys = descriptors[:, byte : byte + 3] @ np.array([1 << 16, 1 << 8, 1])
        order = np.argsort(keys, kind="stable")
        for gap in (1, 2, 3):
            pairs = np.column_stack([order[:-gap], order[gap:]])[keys[order[:-gap]] == keys[order[gap:]]]
            differing = np.bitwise_count(descriptors[pairs[:, 0]] ^ descriptors[pairs[:, 1]]).sum(axis=1)
            found.append(pairs[differing <= _MOST_DIFFERING_BITS])
    return np.unique(np.concatenate(found), axis=0)
