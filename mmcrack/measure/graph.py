"""Skeleton pixels put in order, as branches between ends and junctions. All cracks are handled at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

_PRUNING_ROUNDS = 3


@dataclass(frozen=True)
class Branches:
    """A junction's pixel ends every branch that meets there."""

    pixels: np.ndarray  # indices into the skeleton: each branch in order, one after another
    first: np.ndarray  # (B,) where each branch starts in `pixels`
    degree: np.ndarray  # for each skeleton pixel, how many others it touches

    @cached_property
    def last(self) -> np.ndarray:
        return np.append(self.first[1:], len(self.pixels)) - 1

    @cached_property
    def branch(self) -> np.ndarray:
        """The branch of each entry of `pixels`."""
        return np.repeat(np.arange(len(self.first)), self.last - self.first + 1)


def pixel_keys(xy: np.ndarray) -> np.ndarray:
    """Give each (x, y) a number, so that sorting the numbers puts the pixels in order row by row."""
    return (xy[:, 1].astype(np.int64) << 32) + xy[:, 0]


def link_pixels(keys: np.ndarray) -> np.ndarray:
    """Find the (2, E) pairs of touching pixels, from their sorted keys.

    Diagonals count only where no corner joins the two.
    """

    def neighbour(dx: int, dy: int) -> np.ndarray:
        wanted = keys + (dy << 32) + dx
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, found, -1)

    right, left, down = neighbour(1, 0), neighbour(-1, 0), neighbour(0, 1)
    diagonals = [np.where((side < 0) & (down < 0), neighbour(dx, 1), -1) for dx, side in ((1, right), (-1, left))]
    others = np.concatenate([right, down, *diagonals])
    linked = np.flatnonzero(others >= 0)
    return np.stack([linked % len(keys), others[linked]])


def components(links: np.ndarray, count: int) -> np.ndarray:
    """Number the connected groups among `count` items, given the (2, E) pairs that are linked."""
    return connected_components(_matrix(links, count), directed=False)[1]


def trace_branches(links: np.ndarray, xy: np.ndarray, radius: np.ndarray) -> Branches:
    """Split a skeleton into branches, and prune the spurs that are shorter than the local width."""
    kept = np.ones(len(xy), bool)
    branches = _split(links, kept)
    for _ in range(_PRUNING_ROUNDS):
        ends = branches.pixels[[branches.first, branches.last]]
        degree = branches.degree[ends]
        reach = np.hypot(*(xy[ends[0]] - xy[ends[1]]).T)
        is_short = np.maximum(reach, branches.last - branches.first) < 2 * radius[ends].max(axis=0) + 1.5
        spurs = is_short & (degree.min(axis=0) == 1) & (degree.max(axis=0) > 2)
        if not spurs.any():
            break
        pruned = branches.pixels[spurs[branches.branch]]
        kept[pruned[branches.degree[pruned] <= 2]] = False
        links = links[:, kept[links].all(axis=0)]
        branches = _split(links, kept)
    return branches


def _split(links: np.ndarray, kept: np.ndarray) -> Branches:
    """Split the kept pixels into paths.

    Each link at a junction gets its own copy of that pixel, so the graph falls apart there.
    """
    degree = np.bincount(links.ravel(), minlength=len(kept))
    cut = degree > 2
    while True:
        copied = cut[links]
        pixel = np.concatenate([np.arange(len(kept)), links[copied]])
        paths = links.copy()
        paths[copied] = np.arange(len(kept), len(pixel))
        path = components(paths, len(pixel))
        is_used = np.append(kept & ~cut, np.ones(len(pixel) - len(kept), bool))
        is_end = np.bincount(paths.ravel(), minlength=len(pixel)) < 2
        start = np.full(path.max() + 1, -1)
        start[path[is_used & is_end]] = np.flatnonzero(is_used & is_end)
        on_ring = np.flatnonzero(is_used & (start[path] < 0))
        if not len(on_ring):
            break
        cut[on_ring[np.unique(path[on_ring], return_index=True)[1]]] = True

    # One search from a root joined to an end of every path meets each path's pixels in order.
    root, starts = len(pixel), start[start >= 0]
    rooted = _matrix(np.hstack([paths, [np.full(len(starts), root), starts]]), root + 1)
    met = breadth_first_order(rooted, root, directed=False, return_predecessors=False)[1:]
    met = met[np.argsort(path[met], kind="stable")]
    return Branches(pixel[met], np.flatnonzero(np.diff(path[met], prepend=-1)), degree)


def _matrix(links: np.ndarray, count: int) -> csr_array:
    return csr_array((np.ones(links.shape[1]), tuple(links.astype(np.int32))), shape=(count, count))
