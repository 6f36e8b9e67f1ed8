"""Chaining branches through their junctions, as an eye follows the main crack past its side branches."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from mmcrack.measure.graph import Branches


def chain_branches(branches: Branches, outward: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join branches end to end into strands.

    Returns each branch's strand, and each branch pixel's position along one strand after another.

    Args:
        outward: (2, B, 2) the unit direction in which each branch runs out at its first and at its last pixel.
        weight: (B,) how much each branch looks like the main crack.
    """
    count, sizes = len(weight), branches.last - branches.first + 1
    onward = _pair_ends(branches, outward, weight)
    strand, start, is_reversed = np.full(count, -1), np.zeros(count, int), np.zeros(count, bool)
    position = 0
    # Walks start from loose ends, so that only a ring is entered in its middle.
    for end in sorted(range(2 * count), key=onward.__contains__):
        first = end % count
        while end >= 0 and strand[branch := end % count] < 0:
            strand[branch], start[branch], is_reversed[branch] = first, position, end >= count
            position += sizes[branch]
            end = onward.get((end + count) % (2 * count), -1)
    owner = branches.branch
    along = np.arange(len(owner)) - branches.first[owner]
    return strand, start[owner] + np.where(is_reversed[owner], sizes[owner] - 1 - along, along)


def _pair_ends(branches: Branches, outward: np.ndarray, weight: np.ndarray) -> dict[int, int]:
    """Map each branch end that runs on into another to that other.

    End `b` is branch b's first, and `B + b` its last.
    """
    pixels, directions = branches.pixels[np.append(branches.first, branches.last)], outward.reshape(-1, 2).tolist()
    weights, meeting, onward = np.tile(weight, 2).tolist(), defaultdict(list), {}
    for end in np.flatnonzero(branches.degree[pixels] > 2).tolist():
        meeting[pixels[end]].append(end)

    def fit(pair: tuple[int, int]) -> float:
        (ax, ay), (bx, by) = directions[pair[0]], directions[pair[1]]
        return min(weights[pair[0]], weights[pair[1]]) * (2 - ax * bx - ay * by)

    for ends in meeting.values():
        for first, second in sorted(combinations(ends, 2), key=fit, reverse=True):
            if first not in onward and second not in onward:
                onward[first], onward[second] = second, first
    return onward
