"""Crack-free surfaces: concrete, masonry and tiles."""

import cv2
import numpy as np

from mmcrack.synthetic.canvas import Canvas, blur, shifted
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
    """Return a canvas with a crack-free surface: from smooth plaster at a `grain` of 0.01 to coarse asphalt at 0.2."""
    colour = rng.uniform(110, 210) * (1 + rng.normal(0, 0.015, 3) + rng.normal(0.02, 0.03) * np.array([1, 0, -1]))
    canvas = Canvas(np.tile(colour.astype(np.float32), (*shape, 1)), np.zeros(shape, np.uint8), rng)
    grain = grain or canvas.log_uniform(0.01, 0.18)
    size = rng.uniform(1.2, 4)
    canvas.shade(1 + grain * canvas.noise(size, 2 * size) + rng.uniform(0.01, 0.06) * canvas.noise(12, 40, 110))
    if canvas.chance(0.5):  # stones, light and dark
        stones = canvas.noise(rng.uniform(3, 9))
        canvas.shade(1 + 2 * grain * ((3 * stones - 3).clip(0, 1) - (-3 * stones - 4).clip(0, 1)))
    return canvas


def add_masonry(canvas: Canvas, cracked: bool, rough: bool = False) -> None:
    """Turn the surface into a brick wall that keeps its texture and its cracks.

    Args:
        cracked: also add a stepped crack along the joints.
        rough: seen from close by, with lumpy mortar, and a black line of shadow under each brick.
    """
    rng, origin, angle = canvas.rng, canvas.point(0.3), canvas.angle()
    course = canvas.log_uniform(50, 330) if rough else canvas.log_uniform(14, 130)
    length, joint = course * rng.uniform(1.6, 3.6), max(course * canvas.log_uniform(0.04 + 0.07 * rough, 0.26), 1.5)
    along, across = canvas.axes(origin, angle)
    wear = rng.uniform(0.1, 0.6) + min(course, 130) * rng.uniform(0, 0.022)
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
        pitted = in_brick if canvas.chance(0.6) else 1 - in_brick
        marks = canvas.noise(rng.uniform(2.5, 5), rng.uniform(6, 14), stretch=canvas.log_uniform(0.5, 2))
        canvas.shade(1 + pitted * rng.uniform(0.1, 0.35) * ((marks - 0.8).clip(0, 1) + 1.5 * (marks + 1).clip(-1, 0)))
    if canvas.chance(0.65):  # recessed joints lie partly in the bricks' shadow
        sun = rng.uniform(0.15, 0.6) * joint * np.array([rng.uniform(-1, 1), rng.choice([-1, 1])])
        shadow = cv2.warpAffine(in_brick, np.column_stack([np.eye(2), sun]), canvas.shape[::-1]) * (1 - in_brick)
        canvas.shade(1 - shadow * (rng.uniform(0.1, 0.5) * (1 + 0.3 * canvas.noise(8, 40))).clip(0, 0.7))
    if rough:
        sun = angle + np.pi / 2 + rng.normal(0, 0.35)
        lumps = canvas.noise(rng.uniform(2.5, 5), rng.uniform(6, 12), rng.uniform(14, 30))
        slope = shifted(lumps, 2 * np.array([np.cos(sun), np.sin(sun)])) - lumps
        canvas.shade(1 - (1 - in_brick) * rng.uniform(0.1, 0.3) * (slope + 2 * (slope - 0.9).clip(0)).clip(-1, 2.8))
        cast_edge_shadow(canvas, in_brick, sun)
    if cracked:
        steps = _along_joints(canvas, course, length, stagger)
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        width = max(canvas.log_uniform(0.15, 1.1) * (min(joint + 8, 22) if rough else joint), 1.3 + 3 * rough)
        paint_crack(canvas, origin + steps @ rotation, width, rng.uniform(0.75 if rough else 0.55, 0.95))


def cast_edge_shadow(canvas: Canvas, raised: np.ndarray, sun: float) -> None:
    """Draw the narrow, uneven shadow that the `raised` part of the surface casts in the direction `sun`."""
    rng = canvas.rng
    cast = shifted(raised, canvas.log_uniform(1.5, 12) * np.array([np.cos(sun), np.sin(sun)]))
    shadow = canvas.roughen(blur(cast, rng.uniform(0.5, 1.5)), rng.uniform(0.5, 2.5), 7, 25, 70) * (1 - raised)
    canvas.shade(1 - shadow * (rng.uniform(0.5, 1.05) + 0.15 * canvas.noise(10, 60)).clip(0, 0.95))


def _along_joints(canvas: Canvas, course: float, length: float, stagger: np.ndarray) -> np.ndarray:
    """Return a stepped path from joint to joint that sometimes breaks through a brick, in the wall's own axes."""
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


def add_tiles(canvas: Canvas) -> None:
    """Turn the surface into tiles or slabs with straight joints, seen in perspective."""
    rng, pitch = canvas.rng, canvas.log_uniform(45, 330)
    if canvas.chance(0.7):  # a glaze hides most of the texture
        glaze = rng.uniform(90, 235) * (1 + rng.normal(0.04, 0.07) * np.array([1, 0, -1]) + rng.normal(0, 0.02, 3))
        canvas.cover(np.full(canvas.shape, rng.uniform(0.75, 0.97)), glaze)
        canvas.shade(1 + rng.uniform(0.01, 0.07) * canvas.noise(120, 250))
    along, across = canvas.axes(canvas.point(), canvas.angle())
    distance = (1 + (along * rng.normal(0, 0.2) + across * rng.normal(0, 0.2)) / max(canvas.shape)).clip(0.4)
    down = across / distance / pitch
    row = np.floor(down)
    aspect = rng.choice([1, 1, 1, 1.5, 2])
    sideways = along / distance / pitch / aspect + row * rng.choice([0, 0, 0.5])
    column = np.floor(sideways)
    inset = pitch * np.minimum(0.5 - np.abs(down - row - 0.5), aspect * (0.5 - np.abs(sideways - column - 0.5)))
    joint = canvas.log_uniform(0.8, 3 + pitch / 35)
    inset += canvas.noise(3, 12) * rng.uniform(0, 0.08) * joint
    grout = blur((joint / 2 + 0.5 - inset).clip(0, 1).astype(np.float32), rng.uniform(0.4, 1.3))
    tones = 1 + rng.normal(0, rng.uniform(0.005, 0.06), 256)
    darkness = rng.uniform(0.15, 0.85) if canvas.chance(0.8) else -rng.uniform(0.1, 0.4)
    dirt = (darkness * (1 + rng.uniform(0, 0.25) * canvas.noise(6, 50))).clip(-1, 0.92)
    canvas.shade(tones[(row * 37 + column).astype(int) % 256] * (1 - grout * dirt))
    if canvas.chance(0.4):  # the rounded edge of each tile catches the light
        canvas.shade(1 + rng.uniform(0.05, 0.25) * shifted(grout, rng.normal(0, 1 + joint / 2, 2)) * (1 - grout))


def add_relief(canvas: Canvas) -> None:
    """Light the surface from one side, so that its joints, stones and lumps cast shadows.

    Texture libraries take the shadows out of their colour maps, and shadows are what looks most like a crack.
    """
    rng, size = canvas.rng, canvas.log_uniform(1, 3.5)
    if canvas.chance(0.5):
        height = blur(canvas.grey(), size)
    else:  # bricks are redder than their mortar, and stand out from it
        height = blur(canvas.image[..., 0] - canvas.image[..., 2], size)
    height = (height - height.mean()) / (height.std() + 1) + rng.uniform(0, 0.35) * canvas.noise(2.5 * size, 7 * size)
    angle = canvas.angle()
    if canvas.chance(0.5):  # whatever is large and stands out throws a sharp shadow, as a brick does on its joint
        large = blur(height, canvas.log_uniform(2, 6))
        cast_edge_shadow(canvas, ((large / (large.std() + 1e-3) + rng.uniform(0, 0.7)) * 12).clip(0, 1), angle)
        return
    rise = shifted(height, size * 1.5 * np.array([np.cos(angle), np.sin(angle)])) - height
    shadow = ((rise / (rise.std() + 1e-3) - rng.uniform(0.8, 2)) * rng.uniform(0.4, 1.5)).clip(0, 1)
    canvas.shade((1 - rng.uniform(0.05, 0.2) * rise.clip(-1, 1)) * (1 - rng.uniform(0.2, 0.7) * shadow))


def add_second_material(canvas: Canvas, other: np.ndarray) -> np.ndarray:
    """Show the RGB picture `other` on one side of a line, as where a column meets a wall. Return that line."""
    origin, angle = canvas.point(0.25), canvas.angle()
    reach = float(np.hypot(*canvas.shape))
    steps = np.arange(-reach, reach, STEP_PX)
    offsets = canvas.log_uniform(0.02, 0.5) * wander(canvas, len(steps), 64, 0.7)
    along, across = canvas.axes(origin, angle)
    side = (across - np.interp(along, steps, offsets).astype(np.float32) + 0.5).clip(0, 1)
    canvas.cover(blur(side, 0.6), other)
    if canvas.chance(0.5):
        cast_edge_shadow(canvas, side, angle - np.pi / 2)
    cos, sin = np.cos(angle), np.sin(angle)
    return origin + np.column_stack([steps * cos - offsets * sin, steps * sin + offsets * cos])


def find_wall(canvas: Canvas) -> np.ndarray:
    """Return the mask of a scene's plain parts, where a crack could be. It leaves out windows, cars, trees and sky."""
    grey = blur(canvas.grey(), 1.5)
    edges = cv2.blur(np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)), (9, 9))
    is_sky = (canvas.image[..., 2] > canvas.image[..., 0] + 25) | (grey > 232)
    plain = ((edges < 30) & (grey > 70) & ~is_sky).view(np.uint8)
    plain = cv2.morphologyEx(plain, cv2.MORPH_OPEN, np.ones((15, 15), np.uint8))
    return cv2.morphologyEx(plain, cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8)).view(bool)
