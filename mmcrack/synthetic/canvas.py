"""A picture being painted, and the noise and strokes that it is painted with."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

_SUPERSAMPLING = 4


@dataclass
class Canvas:
    """A picture being painted, with its crack label and its random generator."""

    image: np.ndarray  # (H, W, 3) RGB float32, from 0 to 255
    label: np.ndarray  # (H, W) uint8, 1 on cracks
    rng: np.random.Generator
    wall: np.ndarray | None = None  # (H, W) bool: where a crack may be painted, if not everywhere

    @property
    def shape(self) -> tuple[int, int]:
        return self.label.shape[0], self.label.shape[1]

    def pixels(self) -> np.ndarray:
        return self.image.clip(0, 255).astype(np.uint8)

    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY)

    def chance(self, probability: float) -> bool:
        """Return True with this probability."""
        return self.rng.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def point(self, margin: float = 0.0) -> np.ndarray:
        """Return a random (x, y) that stays away from the border by the share `margin` of each side."""
        return self.rng.uniform(margin, 1 - margin, 2) * self.shape[::-1]

    def angle(self) -> float:
        """Return a random angle in radians. It is often nearly level or upright, as built things are."""
        if self.chance(0.6):
            return float(self.rng.integers(4) * np.pi / 2 + self.rng.normal(0, 0.06))
        return self.rng.uniform(0, 2 * np.pi)

    def axes(self, origin: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
        """Return each pixel's distance along, and across, the line through `origin` at `angle`."""
        x = np.arange(self.shape[1], dtype=np.float32)[None] - np.float32(origin[0])
        y = np.arange(self.shape[0], dtype=np.float32)[:, None] - np.float32(origin[1])
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        return x * cos + y * sin, y * cos - x * sin

    def noise(self, *cells: float, stretch: float = 1.0) -> np.ndarray:
        """Return smooth (H, W) noise with a standard deviation of about 1.

        It has features of each size in `cells`, in pixels. They are `stretch` times as tall as they are wide.
        """
        total = np.zeros(self.shape, np.float32)
        for cell in cells:
            grid = (int(self.shape[0] / cell / stretch) + 2, int(self.shape[1] / cell) + 2)
            coarse = self.rng.standard_normal(grid, dtype=np.float32)
            total += cv2.resize(coarse, self.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return total / len(cells) ** 0.5

    def stroke(self, path: np.ndarray, widths: np.ndarray | float) -> np.ndarray:
        """Return how much of each pixel an (N, 2) path of (x, y) points covers."""
        return self.strokes([path], [widths])

    def strokes(self, paths: Sequence[np.ndarray], widths: Sequence[np.ndarray | float]) -> np.ndarray:
        """Return how much of each pixel several paths cover together."""
        fine = np.zeros([side * _SUPERSAMPLING for side in self.shape], np.uint8)
        for path, width in zip(paths, widths, strict=True):
            points = np.rint((path + 0.5) * _SUPERSAMPLING - 0.5).astype(int).tolist()
            thicknesses = np.broadcast_to(np.maximum(np.asarray(width) * _SUPERSAMPLING - 0.5, 1), len(path))
            for start, end, thickness in zip(points, points[1:], thicknesses.astype(int).tolist(), strict=False):
                cv2.line(fine, start, end, (255,), thickness)
        half = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # halving is the fast case
        return cv2.resize(half, self.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)

    def roughen(self, layer: np.ndarray, reach: float, *cells: float) -> np.ndarray:
        """Move the parts of a layer by about `reach` pixels, along noise with features of the sizes in `cells`."""
        x, y = (axis + self.noise(*cells) * reach for axis in self.axes(np.zeros(2), 0))
        return cv2.remap(layer, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    def shade(self, gain: np.ndarray) -> None:
        """Multiply the picture by an (H, W) gain. Cracks stay visible, and keep their label."""
        self.image *= cv2.merge([gain.astype(np.float32, copy=False)] * 3)

    def cover(self, opacity: np.ndarray, colour: np.ndarray) -> None:
        """Paint over the surface, hiding any crack beneath."""
        self.image += cv2.merge([opacity.astype(np.float32, copy=False)] * 3) * (np.float32(colour) - self.image)
        self.label[opacity > 0.7] = 0


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def shifted(image: np.ndarray, offset: np.ndarray) -> np.ndarray:
    matrix = np.column_stack([np.eye(2), offset])
    return cv2.warpAffine(image, matrix, (image.shape[1], image.shape[0]), borderMode=cv2.BORDER_REPLICATE)


def grow(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)) > 0


def surface_around(grey: np.ndarray, hidden: np.ndarray, size: int) -> np.ndarray:
    """Return the mean brightness in a square of `size` round each pixel, leaving out the pixels of `hidden`."""
    shown = (~hidden).astype(np.float32)
    overall = float(grey.mean()) * 1e-3  # used where the whole square is hidden
    return (cv2.blur(grey * shown, (size, size)) + overall) / (cv2.blur(shown, (size, size)) + 1e-3)
