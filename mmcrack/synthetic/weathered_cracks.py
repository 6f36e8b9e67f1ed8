"""Cracks as they look in the field, painted on real photographs or moved there from other photographs."""

import cv2
import numpy as np

from mmcrack.labels import IGNORED
from mmcrack.synthetic.canvas import Canvas, blur, grow, shifted, surface_around
from mmcrack.synthetic.cracks import wander

_THINNEST_LABEL_PX = 2.3
_LEAST_VISIBILITY = 1.8  # the light that a crack takes away, divided by the grain of the surface


def paint_cracks(canvas: Canvas, paths: list[np.ndarray], width: float, boldness: float = 0.0) -> None:
    """Paint a crack about `width` pixels wide along each path. With `boldness` near 1 it is nearly black."""
    rng, unevenness = canvas.rng, canvas.rng.uniform(0.04, 0.2) * min(4 / width, 1) ** 0.7
    is_tree = len(paths) < 8  # the edges of a network are all alike, and do not thin out
    widths = []
    for index, path in enumerate(paths):
        along = np.linspace(0, 1, len(path))
        taper = np.minimum(np.minimum(along + (index > 0), 1 - along) * 4 + 0.45, 1) if is_tree else 1
        share = rng.uniform(0.35 if is_tree else 0.7, 1) if index else 1
        widths.append(width * share * taper * np.exp(unevenness * wander(canvas, len(path), 32, 0.12)))
    # A line under a pixel wide is drawn a pixel wide, and fainter.
    coverage = canvas.strokes(paths, [np.maximum(each, 0.9) for each in widths]) * min(width / 0.9, 1)
    if width > 3.5 and canvas.chance(0.85):
        coverage = canvas.roughen(coverage, rng.uniform(0.3, 1) * (0.4 + 0.08 * width), 3 + width / 6, 4 + width / 2)
    thinnest = canvas.strokes(paths, [_THINNEST_LABEL_PX] * len(paths)) > 0.45
    crack = (blur(coverage, 0.8) > 0.3) | (thinnest & (width < 8))

    grain = _grain(canvas)
    faintest = np.clip(
        max(0.09 + 0.05 * width, 5 * float(np.median(grain[crack]) if crack.any() else 0) / min(width, 1.5)),
        boldness,
        0.75,
    )
    depth = canvas.log_uniform(faintest, min(2.2 * faintest, 0.95) if width < 2.5 and canvas.chance(0.35) else 0.95)
    _weather(canvas, coverage, crack, width, depth)
    # Debris and faint stretches make the darkness uneven.
    floor = 1 + rng.uniform(0.03, 0.28) * min(5 / width, 1) ** 0.5 * canvas.noise(3 + width / 4, 10 + width)
    if width > 5 and canvas.chance(0.5):  # light reaches one wall of a wide crack
        lit = blur(1 - shifted(coverage, rng.normal(0, 0.3 * width, 2)), 0.5 + width / 15)
        floor *= 1 - lit * rng.uniform(0.1, 0.4)
    loss = blur(coverage, canvas.log_uniform(0.35, 1.0 + 0.1 * min(width, 6))) * (depth * floor).clip(0, 0.97)
    _darken(canvas, loss, crack, grain)


def transplant_crack(canvas: Canvas, photograph: np.ndarray, label: np.ndarray) -> None:
    """Copy the labelled crack of an RGB photograph onto the canvas, as the share of the light that it takes away."""
    rng, near = canvas.rng, grow(label == 1, 3)
    grey = cv2.cvtColor(photograph, cv2.COLOR_RGB2GRAY).astype(np.float32)
    loss = (1 - grey / (surface_around(grey, near, 31) + 1)) * blur(near.astype(np.float32), 1.5)
    zoom = canvas.log_uniform(0.35, 1.5)
    layers = cv2.merge([loss, (label == 1).astype(np.float32)])
    layers = cv2.resize(layers, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    placing = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)
    placing[:, 2] = canvas.point(0.3) - placing[:, :2] @ layers.shape[1::-1] / 2
    loss, share = cv2.split(cv2.warpAffine(layers, placing, canvas.shape[::-1], flags=cv2.INTER_CUBIC))
    _darken(canvas, (loss * rng.uniform(0.75, 1.5)).clip(-0.3, 0.95), share > 0.35, _grain(canvas))


def _grain(canvas: Canvas) -> np.ndarray:
    """Return how rough the surface looks near each pixel, as a share of its brightness."""
    grey = canvas.grey()
    return (cv2.blur(np.abs(grey - cv2.blur(grey, (7, 7))), (21, 21)) + 1.5) / (cv2.blur(grey, (7, 7)).clip(0) + 1)


def _darken(canvas: Canvas, loss: np.ndarray, crack: np.ndarray, grain: np.ndarray) -> None:
    """Take away the share `loss` of the light, and label the crack. Parts too faint to see are labelled `IGNORED`."""
    if canvas.wall is not None:
        loss, crack = loss * canvas.wall, crack & canvas.wall
    tint = 1 + np.array([-1, 0, 1], np.float32) * canvas.rng.normal(0.03, 0.06)  # soil and rust are brown
    canvas.image *= cv2.merge([(1 - loss * share).clip(0.02) for share in tint])
    peak = cv2.dilate(loss, np.ones((7, 7), np.uint8))
    canvas.label[crack & (canvas.label != 1)] = IGNORED
    canvas.label[crack & (peak > _LEAST_VISIBILITY * grain)] = 1


def _weather(canvas: Canvas, coverage: np.ndarray, crack: np.ndarray, width: float, depth: float) -> None:
    """Add what gathers beside a crack: dirt or lime, chipped edges, and a lip that catches the light."""
    rng, wall = canvas.rng, 1 if canvas.wall is None else canvas.wall
    if canvas.chance(0.35):
        spread = rng.uniform(2, 7)
        halo = np.minimum(blur(crack.astype(np.float32), spread) * spread, 1) * (0.8 + 0.4 * canvas.noise(6, 30))
        canvas.shade(
            1 + wall * halo.clip(0) * (rng.uniform(0.05, 0.3) if canvas.chance(0.3) else -rng.uniform(0.04, 0.22))
        )
    if canvas.chance(0.3):
        closeness = blur(crack.astype(np.float32), 1.5 + width / 3)
        chips = ((closeness * (canvas.noise(5 + width, 14 + width) + 0.2) - 0.15) * 12).clip(0, 1)
        canvas.shade(1 + wall * chips * (rng.normal(0, 0.17) + 0.08 * canvas.noise(2.5)))
    if canvas.chance(0.4):
        lip = shifted(coverage, rng.normal(0, 1 + width / 10, 2)) * (1 - coverage)
        canvas.shade(1 + wall * blur(lip, 0.7) * rng.uniform(0.05, 0.45) * depth)
