"""Cutting traces apart and putting them together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmcrack.measure.graph import components
from mmcrack.measure.trace import Trace, part_of, runs, with_lines

_CUT_PX = 0.5


def nearest_point(trace: Trace, place: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the (x, y) of the trace's point that is nearest to the place, and its distance."""
    distances = np.hypot(*(trace.points[:, :2] - place).T)
    return trace.points[distances.argmin(), :2], float(distances.min())


def nearest_points(first: Trace, second: Trace) -> np.ndarray:
    """Return the (2, 2) places, one on each trace, where the two come nearest to each other."""
    from scipy.spatial import KDTree

    distances, nearest = KDTree(second.points[:, :2]).query(first.points[:, :2])
    return np.array([first.points[distances.argmin(), :2], second.points[nearest[distances.argmin()], :2]])


def joined(traces: Sequence[Trace]) -> Trace:
    """Combine the traces into one. Lines that meet end to end become one line."""
    lines = [line for trace in traces for line in trace.lines]
    for place in _places_where_two_end(lines):
        meeting = [
            index for index, line in enumerate(lines) if place in (_rounded_place(line[0]), _rounded_place(line[-1]))
        ]
        if len(meeting) == 2:
            second, first = lines.pop(meeting[1]), lines.pop(meeting[0])
            first, second = (line[::-1] if _rounded_place(line[0]) == place else line for line in (first, second))
            lines.append(np.concatenate([first, second[-2::-1]]))
    confidence = max((trace.confidence or 0 for trace in traces), default=0) or None
    return Trace(lines, sum(trace.area_px for trace in traces), any(trace.from_photo for trace in traces), confidence)


def with_ends_at(trace: Trace, start: np.ndarray, stop: np.ndarray | None = None) -> Trace:
    """Return a trace of one line with its ends moved exactly onto those places, so that it touches what it joins."""
    line = trace.lines[0].copy()
    line[0, :2], line[-1, :2] = start, line[-1, :2] if stop is None else stop
    return replace(trace, lines=[line])


def cut(trace: Trace, place: np.ndarray) -> list[Trace]:
    """Cut the trace at the stretch nearest to the place, and return the pieces."""
    stretch = int(np.hypot(*(trace.middles[:, :2] - place).T).argmin())
    lines = [points.astype(np.float32) for _, points in runs(trace, np.arange(len(trace.lengths)) >= stretch)]
    start = trace.stretches[stretch].astype(np.float32)
    opened = next(line for line in lines if np.array_equal(line[:2], start))
    opened[0, :2] += _CUT_PX * trace.tangents[stretch]
    return pieces(replace(trace, lines=lines))


def erased(trace: Trace, inside: np.ndarray) -> list[Trace]:
    """Remove the stretches that `inside` marks, and return the pieces that are left."""
    rest = part_of(trace, ~inside)
    return pieces(rest) if rest else []


def pieces(trace: Trace) -> list[Trace]:
    """Return the connected parts of a trace, longest first."""
    line = np.repeat(np.arange(len(trace.lines)), [len(line) for line in trace.lines])
    _, first, place = np.unique(trace.points[:, :2].round(1), axis=0, return_index=True, return_inverse=True)
    group = components(np.stack([line, line[first][place.ravel()]]), len(trace.lines))
    parts = [with_lines(trace, [trace.lines[index] for index in np.flatnonzero(group == each)]) for each in set(group)]
    return sorted((joined([part]) for part in parts), key=lambda part: -part.lengths.sum())


def _rounded_place(point: np.ndarray) -> tuple[float, float]:
    return round(float(point[0]), 1), round(float(point[1]), 1)


def _places_where_two_end(lines: Sequence[np.ndarray]) -> list[tuple[float, float]]:
    ends = Counter(_rounded_place(end) for line in lines for end in (line[0], line[-1]))
    return [place for place, count in ends.items() if count == 2]
