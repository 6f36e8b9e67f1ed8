"""The width that a crack holds over a stretch, which is where an inspector would lay a gauge.

A pore or a spall is about as long as it is wide. So each width is the median over a stretch five times as long as
the widest thing nearby.
"""

import numpy as np

from mmcrack.measure.centerlines import Centerlines

_WIDTHS_EACH_WAY = 2.5
_LEAST_REACH_PX = 40
_LONGEST_GAP_PX = 6
_SAMPLES = np.linspace(0, 1, 33)
_MIDDLE = slice(10, 23)  # the mean of these sorted samples is steadier than their median alone


def held_widths(lines: Centerlines, widths: np.ndarray, branch_crack: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Return the width at each vertex of the lines.

    Args:
        widths: as read at each station, with NaN where there is no reading.
        branch_crack: the crack that each branch belongs to.
        fallback: for each crack, the width to use if it has no reading at all.
    """
    vertex_crack, is_read = branch_crack[lines.vertex_branch], ~np.isnan(widths)
    if not is_read.any():
        return fallback[vertex_crack]
    read = np.flatnonzero(is_read)[np.argsort(lines.stations.step[is_read])]
    widths, step, branch = widths[read], lines.stations.step[read], lines.stations.branch[read]
    strand, vertex_strand, count = lines.strand[branch], lines.strand[lines.vertex_branch], len(branch_crack)
    low, high = np.full(count, step[-1] + 1), np.full(count, -1)
    np.minimum.at(low, strand, step)
    np.maximum.at(high, strand, step)
    low, high = low[vertex_strand], high[vertex_strand]
    # A short strand may lie wholly inside a spall. It is filled out with the crack's usual width, if that is less,
    # and so are stretches with no reading. A little is taken off, so that they are never the widest place.
    usual = _medians(widths, branch_crack[branch], fallback)[vertex_crack]
    filler = 0.995 * np.minimum(usual, _medians(widths, strand, np.full(count, np.inf))[vertex_strand])

    def nearby(reach: np.ndarray) -> np.ndarray:
        """Sample the widths evenly within `reach` of each vertex.

        At a strand's end, the stretch that is sampled moves inwards.
        """
        start = np.maximum(np.minimum(lines.vertex_step - reach, high - 2 * reach), low)
        wanted = start[:, None] + 2 * reach[:, None] * _SAMPLES - 1e-6
        station = np.searchsorted(step, wanted).clip(max=len(step) - 1)
        is_found = (wanted <= high[:, None]) & (step[station] - wanted < _LONGEST_GAP_PX)
        return np.where(is_found, widths[station], filler[:, None])

    reach = np.full(len(low), _LEAST_REACH_PX)
    for _ in range(2):
        reach = np.maximum(_WIDTHS_EACH_WAY * nearby(reach).max(axis=1), reach)
    return np.sort(nearby(reach), axis=1)[:, _MIDDLE].mean(axis=1)


def _medians(values: np.ndarray, group: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    counts = np.bincount(group, minlength=len(fallback))
    middle = (counts.cumsum() - (counts + 1) // 2).clip(max=len(values) - 1)
    return np.where(counts > 0, values[np.lexsort((values, group))][middle], fallback)
