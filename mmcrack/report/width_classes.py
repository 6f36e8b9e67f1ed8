"""Sorting cracks by their maximum width, into the user's classes or else into plain bands of colour."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mmcrack.measure import Crack

# Fine to wide. None is a colour of concrete, brick or asphalt.
_RAMP = np.array([(0, 190, 255), (0, 225, 110), (255, 225, 0), (235, 70, 255), (255, 0, 60)])
_BANDS = {"px": (3, 6, 12, 24), "mm": (0.5, 1, 2, 5)}


@dataclass(frozen=True)
class WidthClasses:
    unit: str
    bounds: Sequence[float]

    @classmethod
    def of(cls, unit: str, bounds_mm: Sequence[float] = ()) -> "WidthClasses":
        return cls(unit, bounds_mm if unit == "mm" and bounds_mm else _BANDS[unit])

    @property
    def names(self) -> list[str]:
        between = [f"{low:g} to {high:g} {self.unit}" for low, high in pairwise(self.bounds)]
        return [
            f"under {self.bounds[0]:g} {self.unit}",
            *between,
            f"{self.bounds[-1]:g} {self.unit} and over",
        ]

    @property
    def colours(self) -> np.ndarray:
        places = np.linspace(0, len(_RAMP) - 1, len(self.bounds) + 1)
        if len(places) <= len(_RAMP):
            places = places.round()  # blends of these colours are dull
        return np.column_stack([np.interp(places, range(len(_RAMP)), channel) for channel in _RAMP.T]).astype(np.uint8)

    def index(self, width: float) -> int:
        # Rounded as the tables are, so that a row never contradicts its class.
        return bisect.bisect_right(self.bounds, round(width, 3))

    def index_of(self, crack: Crack) -> int:
        return self.index(crack.width_max_px if self.unit == "px" else crack.width_max_mm or 0)
