"""From pixels to millimetres on the surface."""

import math
from dataclasses import dataclass

import numpy as np

from mmcrack.errors import InputError


@dataclass(frozen=True)
class Scale:
    homography: np.ndarray  # (3, 3), from (x, y) in pixels to millimetres in the surface's plane
    description: str

    @classmethod
    def uniform(cls, mm_per_px: float) -> "Scale":
        if not 0 < mm_per_px < math.inf:
            raise InputError(f"The scale must be a finite number of millimetres above 0, not {mm_per_px}.")
        return cls(np.diag([mm_per_px, mm_per_px, 1.0]), f"{mm_per_px:.4g} mm per pixel")

    def to_mm(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) pixels to millimetres. NaN beyond the plane's horizon."""
        mapped = points @ self.homography[:, :2].T + self.homography[:, 2]
        return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)

    def pixel_area(self, points: np.ndarray) -> np.ndarray:
        """Square millimetres that a pixel covers at each point."""
        depth = points @ self.homography[2, :2] + self.homography[2, 2]
        return abs(np.linalg.det(self.homography)) / np.where(depth > 0, depth, np.nan) ** 3

    def across(self, points: np.ndarray, tangents: np.ndarray) -> np.ndarray:
        """Millimetres of width for each pixel of width, for a crack that runs along unit `tangents`."""
        along = self.to_mm(points + tangents / 2) - self.to_mm(points - tangents / 2)
        return self.pixel_area(points) / np.hypot(*along.T)
