"""Cracks drawn from geometry, so that their true length and width are known."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree


@dataclass
class Shape:
    paths: list  # densely sampled (N, 2) centre lines
    width: float
    size: int

    @property
    def length(self):
        return sum(np.hypot(*np.diff(path, axis=0).T).sum() for path in self.paths)

    def inset(self):
        """Each pixel's signed distance inside the edge of the strokes, whose ends are cut square."""
        inset = np.full(self.size**2, -99.0)
        grid = np.indices((self.size, self.size))[::-1].reshape(2, -1).T
        for path in self.paths:
            distance, nearest = cKDTree(path).query(grid, distance_upper_bound=self.width / 2 + 4)
            near = np.flatnonzero(np.isfinite(distance))
            own = self.width / 2 - distance[near]
            for end, inner in ((0, 1), (len(path) - 1, -2)):
                outward = (path[end] - path[inner]) / np.hypot(*(path[end] - path[inner]))
                own = np.where(nearest[near] == end, np.minimum(own, (path[end] - grid[near]) @ outward), own)
            inset[near] = np.maximum(inset[near], own)
        return inset.reshape(self.size, self.size)


def make_shape(kind, width, degrees, offset=0.0, bend=0.5):
    length = max(160, 10 * width)
    t = np.linspace(-0.5, 0.5, int(4 * length))
    paths = [np.column_stack([t * length, 0 * t])]
    if kind == "arc":
        turn = 0.5 + 2 * bend
        paths = [length / turn * np.column_stack([np.sin(t * turn), 1 - np.cos(t * turn)])]
    elif kind == "wave":
        paths[0][:, 1] = length * (0.01 + 0.03 * bend) * np.sin(t * 3 * np.pi)
    elif kind == "branch":
        fork = np.radians(45 + 45 * bend)
        paths.append(np.outer((t + 0.5) * length / 2, [np.cos(fork), np.sin(fork)]))
    angle, size = np.radians(degrees), int(1.1 * length + 2 * width)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return Shape([path @ rotation + size / 2 + np.array([offset, offset / 3]) for path in paths], width, size)
