"""Sound surfaces, and masonry."""

import cv2
import numpy as np

from mmcrack.synthetic.canvas import Canvas, blur
from mmcrack.synthetic.cracks import STEP_PX, paint_crack, wander

_BRICKS = np.array(
    [
        (165, 85, 62),
        (135, 66, 52),
        (185, 115, 80),
        (200, 170, 115),
        (105, 72, 62),
        (150, 148, 142),
        (215, 210, 200),
    ]
)


def plain_surface(shape: tuple[int, int], rng: np.random.Generator, grain: float | None = None) -> Canvas:
    """From smooth render, at a `grain` of 0.01, to coarse asphalt at 0.2."""
    colour = rng.uniform(110, 210) * (1 + rng.normal(0, 0.015, 3) + rng.normal(0.02, 0.03) * np.array([1, 0, -1]))
    canvas = Canvas(np.tile(colour.astype(np.float32), (*shape, 1)), np.zeros(shape, np.uint8), rng)
    grain = grain or canvas.log_uniform(0.01, 0.18)
    size = rng.uniform(1.2, 4)
    canvas.shade(1 + grain * canvas.noise(size, 2 * size) + rng.uniform(0.01, 0.06) * canvas.noise(12, 40, 110))
    if canvas.chance(0.5):  # stones, light and dark
        stones = canvas.noise(rng.uniform(3, 9))
        canvas.shade(1 + 2 * grain * ((3 * stones - 3).clip(0, 1) - (-3 * stones - 4).clip(0, 1)))
    return canvas


def add_masonry(canvas: Canvas, cracked: bool) -> None:
    """Turn the surface into a wall that keeps its texture and its cracks. `cracked` opens some joints too."""
    rng, origin, angle = canvas.rng, canvas.point(0.3), canvas.angle()
    course = canvas.log_uniform(14, 130)
    length, joint = course * rng.uniform(1.6, 3.6), max(course * canvas.log_uniform(0.04, 0.26), 1.5)
    along, across = canvas.axes(origin, angle)
    wear = rng.uniform(0.1, 0.6) + course * rng.uniform(0, 0.022)
    along, across = (axis + wear * canvas.noise(4, 5 + course / 3) for axis in (along, across))
    stagger = (np.arange(64) % 2 / 2 + rng.normal(0, rng.choice([0.02, 0.2]), 64)).astype(np.float32)
    row = np.floor(across / course).astype(int)
    position = along / length + stagger[row % 64]
    column = np.floor(position).astype(int)
    down, sideways = across - row.astype(np.float32) * course, (position - column.astype(np.float32)) * length
    inset = np.minimum(np.minimum(down, course - down), np.minimum(sideways, length - sideways))
    in_brick = blur((inset - joint / 2 + 0.5).clip(0, 1), rng.uniform(0.4, 1.0))

    base = _BRICKS[rng.integers(len(_BRICKS))] * rng.uniform(0.7, 1.2)
    bricks = base * np.exp(rng.uniform(0.03, 0.22) * (rng.normal(0, 1, (256, 1)) + rng.normal(0, 0.25, (256, 3))))
    mortar = np.array([1.04, 1.0, 0.92]) * rng.uniform(115, 220)
    if canvas.chance(0.35):  # dark or painted joints
        mortar = base.mean() * rng.uniform(0.45, 1.0) + 0.3 * (base - base.mean())
    wall = bricks.astype(np.float32)[(row * 37 + column) % 256] - np.float32(mortar)
    canvas.image *= (wall * in_brick[..., None] + np.float32(mortar)) / float(canvas.image.mean() + 1)
    canvas.shade(1 + rng.uniform(0.02, 0.13) * canvas.noise(2, 5, 6 + course / 3))
    if canvas.chance(0.5):  # weathered faces and coarse mortar are blotched and pitted
        rough = in_brick if canvas.chance(0.6) else 1 - in_brick
        marks = canvas.noise(rng.uniform(2.5, 5), rng.uniform(6, 14), stretch=canvas.log_uniform(0.5, 2))
        canvas.shade(1 + rough * rng.uniform(0.1, 0.35) * ((marks - 0.8).clip(0, 1) + 1.5 * (marks + 1).clip(-1, 0)))
    if canvas.chance(0.65):  # raked joints lie partly in the bricks' shadow
        sun = rng.uniform(0.15, 0.6) * joint * np.array([rng.uniform(-1, 1), rng.choice([-1, 1])])
        shadow = cv2.warpAffine(in_brick, np.column_stack([np.eye(2), sun]), canvas.shape[::-1]) * (1 - in_brick)
        canvas.shade(1 - shadow * (rng.uniform(0.1, 0.5) * (1 + 0.3 * canvas.noise(8, 40))).clip(0, 0.7))
    if cracked:
        steps = _along_joints(canvas, course, length, stagger)
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        width = max(canvas.log_uniform(0.15, 1.1) * joint, 1.3)
        paint_crack(canvas, origin + steps @ rotation, width, rng.uniform(0.55, 0.95))


def _along_joints(canvas: Canvas, course: float, length: float, stagger: np.ndarray) -> np.ndarray:
    """A stepped path from joint to joint that now and then breaks through a brick, in the wall's own axes."""
    rng, corners, x = canvas.rng, [], 0.0
    rows = int(max(canvas.shape) / course) + 1
    drift = rng.choice([-1, 0, 1]) * rng.uniform(0.3, 0.9) * length
    for row in range(-rows, rows):
        x += drift + rng.normal(0, 0.25) * length
        if canvas.chance(0.8):
            x = (round(x / length + stagger[row % 64]) - stagger[row % 64]) * length
        corners += [(x, row * course), (x, (row + 1) * course)]
    points = np.array(corners)
    points[:, 0] -= round(points[len(points) // 2, 0] / length) * length
    distance = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    samples = np.arange(0, distance[-1], STEP_PX)
    roughness = rng.uniform(0.02, 0.25) + course * rng.uniform(0, 0.004)
    return np.column_stack(
        [np.interp(samples, distance, axis) + roughness * wander(canvas, len(samples), 8, 0.6) for axis in points.T]
    )
