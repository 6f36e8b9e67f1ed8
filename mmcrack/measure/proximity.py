"""Which stretches of a crack lie on other cracks."""

from collections.abc import Sequence

import numpy as np

from mmcrack.measure.trace import Trace

SLACK_PX = 4  # two traces of one crack differ by this much, and by half its width


class TraceIndex:
    """Finds the trace that passes nearest to a place."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        from scipy.spatial import KDTree  # slow to import, and a first run has no need of it

        fine = [_fine_points(trace) for trace in traces]
        self._points = np.concatenate([np.empty((0, 3)), *(points for points, _ in fine)])
        self._trace = np.repeat(np.arange(len(fine)), [len(points) for points, _ in fine])
        self._stretch = np.concatenate([np.empty(0, int), *(stretch for _, stretch in fine)])
        self._tree = KDTree(self._points[:, :2])

    def find(self, places: np.ndarray, slack: float | np.ndarray = SLACK_PX) -> tuple[np.ndarray, np.ndarray]:
        """Find the trace that each of (N, 2) places lies on, or -1, and the nearest stretch of that trace."""
        if not len(self._points):
            return np.full(len(places), -1), np.zeros(len(places), int)
        distance, nearest = self._tree.query(places)
        is_on_it = distance <= slack + self._points[nearest, 2] / 2
        return np.where(is_on_it, self._trace[nearest], -1), self._stretch[nearest]


def _fine_points(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    """Return points along the trace, at most two pixels apart, and the stretch that each is on."""
    counts = (trace.lengths / 2).astype(int) + 1
    stretch = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(stretch)) - (counts.cumsum() - counts)[stretch] + 0.5) / counts[stretch]
    start, end = trace.stretches[stretch, 0], trace.stretches[stretch, 1]
    return start + (end - start) * share[:, None], stretch
