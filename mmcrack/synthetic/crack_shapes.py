"""The shapes that cracks take. Each public function returns a list of (N, 2) paths of (x, y) points."""

import cv2
import numpy as np
from scipy.spatial import Voronoi
from skimage.graph import route_through_array

from mmcrack.synthetic.canvas import Canvas, blur
from mmcrack.synthetic.cracks import STEP_PX, crack_path, wander


def branching(canvas: Canvas) -> list[np.ndarray]:
    """Make a rough crack, as in concrete and asphalt. It may be short, and may have branches."""
    rng, reach, angle = canvas.rng, max(canvas.shape), canvas.angle() + canvas.rng.normal(0, 0.15)
    path = crack_path(canvas, np.zeros(2), angle, reach * (rng.uniform(0.25, 0.9) if canvas.chance(0.4) else 1.7))
    paths = [path + canvas.point(0.15) - path[len(path) // 2]]
    while canvas.chance(0.3):
        fork = paths[0][int(len(path) * rng.uniform(0.3, 0.7))]
        turn = rng.choice([-1, 1]) * rng.uniform(0.3, 1.5)
        paths.append(crack_path(canvas, fork, angle + turn, reach * rng.uniform(0.1, 0.7)))
    return paths


def winding(canvas: Canvas) -> list[np.ndarray]:
    """Make a crack that bends without jagged steps, as in plaster, or as any crack does when it is enlarged."""
    sigma = canvas.log_uniform(1, 8)
    return [_smoothed(path, sigma) for path in branching(canvas)]


def straight(canvas: Canvas) -> list[np.ndarray]:
    """Make a crack that keeps close to a straight line, as along a weak joint or a reinforcing bar."""
    angle, centre = canvas.angle(), canvas.point(0.15)
    half = np.array([np.cos(angle), np.sin(angle)]) * max(canvas.shape) * canvas.rng.uniform(0.25, 1)
    return [_roughened(canvas, np.array([centre - half, centre + half]), canvas.log_uniform(0.05, 0.3), 64)]


def shattered(canvas: Canvas) -> list[np.ndarray]:
    """Make smooth arcs that spread from one point, as in a ceramic tile that was struck."""
    rng, centre, paths = canvas.rng, canvas.point(0.1), []
    count = rng.choice([2, 2, 2, 3, 3, 4, 6])
    for angle in rng.uniform(0, 7) + 2 * np.pi * np.arange(count) / count + rng.normal(0, 0.25, count):
        steps = int(max(canvas.shape) * rng.uniform(0.15, 0.8) / STEP_PX)
        heading = (
            angle + np.linspace(0, rng.normal(0, 0.5), steps) + rng.uniform(0.01, 0.05) * wander(canvas, steps, 32, 0.4)
        )
        paths.append(centre + STEP_PX * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0))
    return paths


def network(canvas: Canvas) -> list[np.ndarray]:
    """Make closed cells, as in alligator and map cracking, from the roughened edges of a Voronoi diagram."""
    rng, cell, size = canvas.rng, canvas.log_uniform(40, 170), np.array(canvas.shape[::-1])
    count = int(np.prod(size + 2 * cell) / cell**2) + 4
    diagram = Voronoi(rng.uniform(-cell, size + cell, (count, 2)))
    edges = [diagram.vertices[ends] for ends in diagram.ridge_vertices if -1 not in ends]
    share, roughness = min(rng.uniform(0.65, 1.3), 1), rng.uniform(0.15, 0.7)
    kept = [edge for edge in edges if (np.abs(edge - size / 2) < size / 2 + cell).all() and canvas.chance(share)]
    return [_roughened(canvas, edge, roughness, 16) for edge in kept] or branching(canvas)


def along_joints(canvas: Canvas) -> list[np.ndarray]:
    """Make a crack that follows the edges in the picture, such as those between bricks and their mortar."""
    step = 3
    small = blur(cv2.resize(canvas.image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA), 1.0)
    edges = blur(np.hypot(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1)).sum(axis=2), 0.8)
    cost = 1 / (edges / (edges.mean() + 1e-3) + 0.2) ** 2
    ends = np.column_stack([[0, 1], canvas.rng.uniform(0.05, 0.95, 2)])[:, :: canvas.rng.choice([-1, 1])]
    start, stop = (ends * (np.array(cost.shape) - 1)).astype(int).tolist()
    route = np.array(route_through_array(cost, start, stop)[0], float)[:, ::-1]
    return [_roughened(canvas, _smoothed((route + 0.5) * step - 0.5, 0.8), canvas.rng.uniform(0.1, 0.5), 8)]


def _smoothed(path: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(path, (1, 0), 0.1, sigmaY=sigma, borderType=cv2.BORDER_REPLICATE)


def _roughened(canvas: Canvas, corners: np.ndarray, roughness: float, longest: int) -> np.ndarray:
    """Return a path that follows the corners with random offsets, but keeps its two ends."""
    distance = np.concatenate([[0], np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()])
    samples = np.linspace(0, distance[-1], int(distance[-1] / STEP_PX) + 2)
    offsets = [roughness * wander(canvas, len(samples), longest, 0.7) for _ in range(2)]
    return np.column_stack(
        [
            np.interp(samples, distance, axis) + offset - np.linspace(offset[0], offset[-1], len(samples))
            for axis, offset in zip(corners.T, offsets, strict=True)
        ]
    )
