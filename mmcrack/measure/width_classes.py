"""Sorting widths into the user's classes, or else into plain bands of colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Standard(NamedTuple):
    """The class bounds of a published standard, and its name."""

    bounds_mm: list[float]
    source: str


STANDARDS = {
    "aashto-rc": Standard([0.30, 1.27], "AASHTO bridge elements, reinforced concrete (0.012 and 0.05 in)"),
    "aashto-psc": Standard([0.10, 0.23], "AASHTO bridge elements, prestressed concrete (0.004 and 0.009 in)"),
    "bre-251": Standard([0.1, 1, 5, 15, 25], "BRE Digest 251, walls of low-rise buildings"),
    "astm-d6433": Standard([10, 75], "ASTM D6433, unfilled longitudinal and transverse cracks in asphalt"),
}
# Fine to wide. None is a colour of concrete, brick or asphalt.
_RAMP = np.array([(0, 190, 255), (0, 225, 110), (255, 225, 0), (235, 70, 255), (255, 0, 60)])
_BANDS = {"px": (3, 6, 12, 24), "mm": (0.5, 1, 2, 5)}


@dataclass(frozen=True)
class WidthClasses:
    """The bounds between classes of width, in `mm` or in `px`, with a name and a colour for each class."""

    unit: str
    bounds: Sequence[float]

    @classmethod
    def of(cls, unit: str, bounds_mm: Sequence[float] = ()) -> "WidthClasses":
        return cls(unit, bounds_mm if unit == "mm" and bounds_mm else _BANDS[unit])

    @property
    def names(self) -> list[str]:
        between = [f"{low:g} to {high:g} {self.unit}" for low, high in pairwise(self.bounds)]
        return [f"under {self.bounds[0]:g} {self.unit}", *between, f"{self.bounds[-1]:g} {self.unit} and over"]

    @cached_property
    def colours(self) -> list[list[int]]:
        """The RGB colour of each class."""
        places = np.linspace(0, len(_RAMP) - 1, len(self.bounds) + 1)
        if len(places) <= len(_RAMP):
            places = places.round()  # blends of these colours are dull
        channels = [np.interp(places, range(len(_RAMP)), channel) for channel in _RAMP.T]
        return np.column_stack(channels).astype(int).tolist()

    @cached_property
    def css_colours(self) -> list[str]:
        return ["#" + bytes(colour).hex() for colour in self.colours]

    def index(self, widths: np.ndarray) -> np.ndarray:
        """Return the class of each width.

        Widths are rounded as in the tables, so that a row never contradicts its class.
        """
        return np.searchsorted(self.bounds, np.round(widths, 3), side="right")

    def lengths(self, widths: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Add up the length in each class. Each stretch counts in the class of its own width."""
        return np.bincount(self.index(widths), lengths, len(self.bounds) + 1)
