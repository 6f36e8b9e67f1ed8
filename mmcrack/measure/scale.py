"""From pixels to millimetres on the surface."""

from dataclasses import dataclass

import numpy as np

from mmcrack.errors import InputError

FINEST_MM, COARSEST_MM = 0.0001, 10_000


@dataclass(frozen=True)
class Scale:
    """How the pixels of one picture map to millimetres on a flat surface."""

    homography: np.ndarray  # (3, 3), from (x, y) in pixels to millimetres in the surface's plane
    description: str

    @classmethod
    def uniform(cls, mm_per_px: float, origin: str = "") -> "Scale":
        """Make a scale that is the same all over the picture. `origin` says where it came from."""
        if not FINEST_MM <= mm_per_px <= COARSEST_MM:
            raise InputError(f"A scale must be from {FINEST_MM:g} to {COARSEST_MM:g} mm per pixel, not {mm_per_px:g}.")
        return cls(np.diag([mm_per_px, mm_per_px, 1.0]), f"{mm_per_px:.4g} mm per pixel" + (origin and f", {origin}"))

    def to_mm(self, points: np.ndarray) -> np.ndarray:
        """Convert (N, 2) places from pixels to millimetres. Those beyond the plane's horizon become NaN."""
        mapped = points @ self.homography[:, :2].T + self.homography[:, 2]
        return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)

    def pixel_area(self, points: np.ndarray) -> np.ndarray:
        """Return the square millimetres that a pixel covers at each point."""
        depth = points @ self.homography[2, :2] + self.homography[2, 2]
        return abs(np.linalg.det(self.homography)) / np.where(depth > 0, depth, np.nan) ** 3

    def along(self, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Return the millimetres covered by a step of one pixel from each point, in its unit direction."""
        return np.hypot(*(self.to_mm(points + directions / 2) - self.to_mm(points - directions / 2)).T)
