"""Finding which views show the same surface, within one inspection or between two."""

import itertools
import threading
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mmcrack.inspection.records import Overlap, View
from mmcrack.inspection.scheduler import Scheduler
from mmcrack.matching.alignment import fit_homography, shows_same_surface
from mmcrack.matching.features import Features, find_features, sharpness, small_grey
from mmcrack.matching.shortlist import INDEXED_FEATURES, likely_pairs

KEPT_FEATURES = 2000  # how many views have their features in memory at once: about 300 MB
_GRID_SUPPORT = 10_000  # georeferencing counts as more than any number of features

Located = tuple[Path, View]  # a view, and the results folder that holds it


class FeatureCache:
    """Finds the features and the sharpness of views, and keeps the latest. Several threads may use it."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[Path, str], tuple[Features, float]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, folder: Path, view: View) -> tuple[Features, float]:
        with self._lock:
            if (key := (folder, view.key)) in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        grey = small_grey(folder, view)
        found = find_features(grey, view), round(sharpness(grey), 3)
        with self._lock:
            self._kept[key] = found
            if len(self._kept) > KEPT_FEATURES:
                self._kept.popitem(last=False)
        return found


def find_overlaps(
    views: Sequence[Located], split: int | None = None, cache: FeatureCache | None = None
) -> list[Overlap]:
    """Find the overlaps among the views, and set each view's `sharpness`.

    Each overlap leads from the earlier view in the list to the later. With `split`, look only for overlaps between
    `views[:split]` and `views[split:]`. `cache` may hold features that were found beforehand.
    """
    features = cache or FeatureCache()

    def features_of(index: int) -> Features:
        found, views[index][1].sharpness = features.get(*views[index])
        return found

    def indexed(index: int) -> np.ndarray:
        return features_of(index).descriptors[:INDEXED_FEATURES].copy()

    def check(pair: tuple[int, int]) -> Overlap | None:
        (_, first), (_, second) = located = [views[index] for index in pair]
        if first.grid and second.grid:
            return _by_georeferencing(first, second)
        fit = fit_homography(*map(features_of, pair))
        if fit and shows_same_surface(fit[0], (first, second), (small_grey(*located[0]), small_grey(*located[1]))):
            return Overlap(first.key, second.key, fit[0].tolist(), fit[1])
        return None

    scheduler = Scheduler()
    pairs = likely_pairs(scheduler.map(indexed, range(len(views)), "picture"), split)
    rasters = [index for index, (_, view) in enumerate(views) if view.grid]
    pairs |= {(i, j) for i, j in itertools.combinations(rasters, 2) if split is None or i < split <= j}
    if split is None:  # pictures that were taken one after the other most often overlap
        pairs |= set(itertools.pairwise(range(len(views))))
    return [overlap for overlap in scheduler.map(check, sorted(pairs), "pair") if overlap]


def _by_georeferencing(first: View, second: View) -> Overlap | None:
    """Return the overlap of two rasters from their georeferencing, or None if it shows none."""
    from mmcrack.sources.grid import Grid

    grids = [Grid.from_record(view.grid or {}) for view in (first, second)]
    if not all(grid.is_on_earth for grid in grids):  # two facades may well use the same local coordinates
        return None
    corners, frame = (
        np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [view.width, view.height] for view in (first, second)
    )
    moved = grids[1].from_map(grids[0].to_map(corners))
    if not np.isfinite(moved).all() or np.abs(moved).max() > 1e8:
        return None
    if cv2.intersectConvexConvex(moved.astype(np.float32), frame.astype(np.float32))[0] < 100:
        return None
    affine = np.linalg.lstsq(np.column_stack([corners, np.ones(4)]), moved, rcond=None)[0].T
    return Overlap(first.key, second.key, [*affine.tolist(), [0, 0, 1]], _GRID_SUPPORT)
