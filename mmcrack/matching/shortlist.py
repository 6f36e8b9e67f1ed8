"""Choosing the few pairs of views that are worth a closer look. Trying every pair would take too long."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np

from mmcrack.inspection.scheduler import WORKERS

INDEXED_FEATURES = 400  # of each view
_DIMENSIONS = 32
_NEIGHBOURS = 6
_PARTNERS = 8  # for each view
_FEWEST_VOTES = 3
_DISTINCT = 0.5  # a match votes only if its squared distance is below this share of the furthest neighbour's
_TRY_ALL_UP_TO = 12


def likely_pairs(descriptors: Sequence[np.ndarray], split: int | None = None) -> set[tuple[int, int]]:
    """Return the pairs of views (i, j), with i < j, in which many features of one have a close match in the other.

    With `split`, only pairs with i < split <= j are wanted, as between two visits.
    """
    count = len(descriptors)
    if count <= _TRY_ALL_UP_TO:
        return {(i, j) for j in range(count) for i in range(j) if split is None or i < split <= j}
    owner = np.repeat(np.arange(count), [len(each) for each in descriptors])
    cut = 0 if split is None else int(np.searchsorted(owner, split))
    if min(len(owner) - cut, cut or len(owner)) < 2 * _DIMENSIONS or (split is not None and not cut):
        return set()
    points = _reduced(descriptors)
    known, asking = (points, points) if split is None else (points[:cut], points[cut:])
    cv2.setRNGSeed(0)  # the trees are random, and a run must repeat
    trees = cv2.flann_Index(known, dict(algorithm=1, trees=2))
    search = partial(trees.knnSearch, knn=_NEIGHBOURS + 1, params=dict(checks=32))
    with ThreadPoolExecutor(WORKERS) as pool:  # one search uses only one core
        answers = list(pool.map(search, np.array_split(asking, WORKERS)))
    nearest, distances = (np.concatenate(parts) for parts in zip(*answers, strict=True))
    asker = np.broadcast_to(owner[cut:, None], nearest.shape)
    is_vote = (distances < _DISTINCT * distances[:, -1:] + 1) & (owner[nearest] != asker)
    pairs, votes = np.unique(np.sort([asker[is_vote], owner[nearest[is_vote]]], axis=0), axis=1, return_counts=True)
    chosen, partners = set(), np.zeros(count, int)
    for index in np.argsort(-votes, kind="stable")[: np.count_nonzero(votes >= _FEWEST_VOTES)]:
        if partners[pairs[:, index]].min() < _PARTNERS:
            partners[pairs[:, index]] += 1
            chosen.add((int(pairs[0, index]), int(pairs[1, index])))
    return chosen


def _reduced(descriptors: Sequence[np.ndarray]) -> np.ndarray:
    """Project all the descriptors onto their first principal axes, so that the search needs less time and memory."""
    sample = np.concatenate([each[: 20_000 // len(descriptors) + 1] for each in descriptors]).astype(np.float32)
    axes = np.linalg.eigh(np.cov(np.sqrt(sample).T))[1][:, -_DIMENSIONS:].astype(np.float32)
    return np.concatenate([np.sqrt(each, dtype=np.float32) @ axes for each in descriptors])
