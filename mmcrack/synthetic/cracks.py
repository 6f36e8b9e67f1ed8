"""Cracks: rough at every scale, uneven in width and depth, sometimes branching."""

import cv2
import numpy as np

from mmcrack.synthetic.canvas import Canvas, blur, shifted

STEP_PX = 2.0
_THINNEST_LABEL_PX = 2.0


def wander(canvas: Canvas, count: int, longest: float, exponent: float) -> np.ndarray:
    """Return `count` random offsets along a path, which are rough at every scale.

    They are a sum of noise at wavelengths of 1, 2, 4, ... up to `longest` steps. Each has the amplitude `wavelength **
    exponent`.
    """
    steps, total = np.arange(count), np.zeros(count)
    for wavelength in 2.0 ** np.arange(int(np.log2(max(longest, 1))) + 1):
        knots = canvas.rng.standard_normal(int(count / wavelength) + 3)
        total += np.interp(steps / wavelength + canvas.rng.random(), range(len(knots)), knots) * wavelength**exponent
    return total


def crack_path(canvas: Canvas, start: np.ndarray, angle: float, length: float) -> np.ndarray:
    """Return a rough (N, 2) path of about `length` pixels that leaves `start` at `angle`."""
    count = max(int(length / STEP_PX), 4)
    roughness = canvas.rng.uniform(0.1, 0.6)
    across = roughness * wander(canvas, count, count / 2, canvas.rng.uniform(0.7, 1.0))
    along = np.arange(count) * STEP_PX + roughness * wander(canvas, count, 8, 0.7)
    direction = np.array([np.cos(angle), np.sin(angle)])
    return start + np.outer(along, direction) + np.outer(across - across[0], [-direction[1], direction[0]])


def add_crack(canvas: Canvas, width: float, depth: float | None = None, smooth: bool = False) -> None:
    """Add a crack about `width` pixels wide through the middle of the picture. A `smooth` one has no jagged steps."""
    rng, reach = canvas.rng, max(canvas.shape)
    angle = rng.uniform(0, 2 * np.pi)
    length = reach * (rng.uniform(0.4, 1.0) if width < 6 and canvas.chance(0.3) else 2.2)
    path = crack_path(canvas, np.zeros(2), angle, length)
    if smooth:
        path = cv2.GaussianBlur(path, (1, 0), 0.1, sigmaY=rng.uniform(2, 12), borderType=cv2.BORDER_REPLICATE)
    path += canvas.point(0.2) - path[len(path) // 2]
    paint_crack(canvas, path, width, depth)
    while canvas.chance(0.3):
        fork = path[int(len(path) * rng.uniform(0.35, 0.65))]
        turn = rng.choice([-1, 1]) * rng.uniform(0.4, 1.5)
        branch = crack_path(canvas, fork, angle + turn, reach * rng.uniform(0.2, 0.8))
        paint_crack(canvas, branch, max(width * rng.uniform(0.2, 0.8), 0.7), depth)


def paint_crack(canvas: Canvas, path: np.ndarray, width: float, depth: float | None = None) -> None:
    """Paint and label a crack along the path.

    `depth` is the share of the light that is lost inside it. By default it is random, but enough for the crack to be
    seen.
    """
    rng, count = canvas.rng, len(path)
    taper = np.minimum(np.arange(count, 0, -1) / (0.15 * count), 1) * 0.6 + 0.4
    widths = width * taper * np.exp(rng.uniform(0.04, 0.14) * wander(canvas, count, 32, 0.15))
    coverage = canvas.stroke(path, widths)
    if width > 5:  # round strokes are too smooth for broken edges
        coverage = canvas.roughen(coverage, 0.4 + 0.06 * width, 3 + width / 6, 4 + width / 2)
    is_thin = widths.min() < _THINNEST_LABEL_PX
    labelled = np.maximum(coverage, canvas.stroke(path, _THINNEST_LABEL_PX)) if is_thin else coverage

    if depth is None:
        grey = canvas.image[..., 1]
        grain = float(np.abs(grey - cv2.blur(grey, (7, 7))).mean() / (grey.mean() + 1))
        faintest = min(max(0.16 + 0.025 * width, 7 * grain) / min(width, 1), 0.7)
        depth = canvas.log_uniform(faintest, 0.92)
    if canvas.chance(0.35):  # dirt and damp gather along a crack
        canvas.shade(1 - np.minimum(blur(labelled, rng.uniform(2, 6)), 0.3) * rng.uniform(0.1, 0.7))
    if canvas.chance(0.4):  # one edge catches the light
        lip = shifted(coverage, rng.normal(0, 1 + width / 10, 2)) * (1 - coverage)
        canvas.shade(1 + blur(lip, 0.7) * rng.uniform(0.05, 0.4) * depth)
    floor = 1 + rng.uniform(0.05, 0.3) * canvas.noise(3 + width / 4, 12 + width)  # debris, and faint stretches
    canvas.shade(1 - blur(coverage, rng.uniform(0.35, 0.9)) * (depth * floor).clip(0, 0.97))
    canvas.label[labelled > 0.4] = 1
