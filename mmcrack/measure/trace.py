"""What is known about one crack, in pixels. Every figure in a table is worked out from this."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Trace:
    """A crack's centre lines, with its width along them. Places are (x, y) from the centre of the top left pixel.

    Attributes:
        lines: for each branch an (N, 3) array of x, y and width, with a point about every five pixels.
        area_px: of its part of the mask.
        from_photo: the widths were read on the photograph, and not on the mask.
        confidence: the chance that it is a real crack, if a model found it.
    """

    lines: list[np.ndarray]
    area_px: int
    from_photo: bool
    confidence: float | None = None

    @cached_property
    def points(self) -> np.ndarray:
        """(P, 3): the points of all its lines, one line after another."""
        return np.concatenate(self.lines).astype(float)

    @cached_property
    def stretches(self) -> np.ndarray:
        """(S, 2, 3): the two ends of each straight stretch between neighbouring points."""
        is_start = np.ones(len(self.points), bool)
        is_start[np.cumsum([len(line) for line in self.lines]) - 1] = False
        return self.points[np.flatnonzero(is_start)[:, None] + np.arange(2)]

    @cached_property
    def middles(self) -> np.ndarray:
        """(S, 3): the middle of each stretch, and its width."""
        return self.stretches.mean(axis=1)

    @cached_property
    def lengths(self) -> np.ndarray:
        """(S,): of each stretch."""
        return np.hypot(*(self.stretches[:, 1, :2] - self.stretches[:, 0, :2]).T)

    @cached_property
    def tangents(self) -> np.ndarray:
        """(S, 2): the unit direction of each stretch."""
        return unit(self.stretches[:, 1, :2] - self.stretches[:, 0, :2])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale (N, 2) vectors to length 1. One of no length points to the right."""
    lengths = np.hypot(*vectors.T)[:, None]
    return np.where(lengths > 1e-6, vectors / np.maximum(lengths, 1e-6), [1.0, 0.0])


def runs(trace: Trace, labels: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Split the lines wherever the label of their stretches changes. Returns each part's label and its points."""
    line = np.repeat(np.arange(len(trace.lines)), [len(line) - 1 for line in trace.lines])
    starts = np.flatnonzero((np.diff(line, prepend=-1) != 0) | (np.diff(labels.astype(int), prepend=0) != 0))
    stops = np.append(starts[1:], len(line))
    # Each line has one point more than it has stretches.
    parts = zip(
        labels[starts].tolist(), (starts + line[starts]).tolist(), (stops + line[starts] + 1).tolist(), strict=True
    )
    return [(label, trace.points[start:stop]) for label, start, stop in parts]


def part_of(trace: Trace, kept: np.ndarray, shortest_px: float = 0) -> Trace | None:
    """Keep only the `kept` stretches of a trace, less any run of them that is too short.

    Returns None if nothing is left.
    """
    if kept.all():
        return trace
    lines = [points.astype(np.float32) for is_kept, points in runs(trace, kept) if is_kept]
    lines = [line for line in lines if np.hypot(*np.diff(line[:, :2], axis=0).T).sum() >= shortest_px]
    return with_lines(trace, lines) if lines else None


def with_lines(trace: Trace, lines: list[np.ndarray]) -> Trace:
    """Copy the trace with only some of its lines, and with their share of its area."""
    part = replace(trace, lines=lines)
    share = part.lengths @ part.middles[:, 2] / max(trace.lengths @ trace.middles[:, 2], 1e-6)
    return replace(part, area_px=round(trace.area_px * share))
