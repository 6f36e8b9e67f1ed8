"""Totals: for one picture, and for physical cracks, which may each show in several pictures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmcrack.inspection.pictures import Finding, Picture
from mmcrack.measure.cracks import Crack


@dataclass(eq=False)
class PhysicalCrack:
    """One crack in the structure, with each of its stretches counted once.

    A sighting is the crack as one picture shows it: a `Finding` with its `Picture`.

    Attributes:
        picture, finding: the sighting in which its greatest width is best seen.
        sightings: how many pictures show it.
        length, length_by_class: in the unit of `finding`.
    """

    picture: Picture
    finding: Finding
    sightings: int
    length_px: float
    length: float
    length_by_class: np.ndarray

    @property
    def unit(self) -> str:
        return self.finding.crack.unit

    @property
    def width_max(self) -> float:
        return self.finding.crack.width_max


def physical_cracks(pictures: Iterable[Picture]) -> list[PhysicalCrack]:
    """Combine the pictures' findings into physical cracks.

    Those in millimetres come first, and then those in pixels. Each group is sorted widest first.
    """
    sightings: dict[str, list[tuple[Picture, Finding]]] = defaultdict(list)
    for picture in pictures:
        for finding in picture.findings:
            sightings[finding.id].append((picture, finding))
    cracks = [_combine(seen) for seen in sightings.values()]
    return sorted(cracks, key=lambda crack: (crack.unit, -crack.width_max, -crack.length))


def _combine(seen: Sequence[tuple[Picture, Finding]]) -> PhysicalCrack:
    """Make one physical crack from all of its sightings."""

    def rank(sighting: tuple[Picture, Finding]) -> tuple:
        """Rank a sighting: first by having a scale, then by whether its widest place is counted, then by width.

        A widest place that is not counted was usually seen better in another picture, which overrules this one.
        """
        picture, finding = sighting
        crack, is_scaled = finding.crack, finding.crack.unit == "mm"
        width = crack.stretch_widths[finding.counted].max(initial=0) * (1 if is_scaled else picture.pixel_size)
        return is_scaled, bool(finding.counted[crack.widest]), width

    best_picture, best = max(seen, key=rank) if len(seen) > 1 else seen[0]
    classes, length_px = best_picture.classes_of(best.crack), 0.0
    by_class = np.zeros(len(classes.bounds) + 1)
    for picture, finding in seen:
        crack = finding.crack
        length_px += float(crack.trace.lengths @ finding.counted) * picture.pixel_size
        if crack.unit == classes.unit:
            lengths = crack.stretch_lengths * finding.counted * (picture.pixel_size if crack.unit == "px" else 1)
            by_class += classes.lengths(np.minimum(crack.stretch_widths, best.crack.width_max), lengths)
    count = len({picture for picture, _ in seen})
    return PhysicalCrack(best_picture, best, count, length_px, float(by_class.sum()), by_class)


def physical_totals(cracks: Sequence[PhysicalCrack], has_scale: bool) -> dict[str, Any]:
    """Return the count, the total length and the greatest width. Figures in mm cover only cracks with a scale."""
    figures = {
        "cracks": len(cracks),
        "length_px": sum(crack.length_px for crack in cracks),
        "width_max_px": max((crack.finding.crack.width_max_px for crack in cracks), default=0),
    }
    if has_scale:
        scaled = [crack for crack in cracks if crack.unit == "mm"]
        figures["length_mm"] = sum(crack.length for crack in scaled)
        figures["width_max_mm"] = max((crack.width_max for crack in scaled), default=0)
    return rounded(figures)


def picture_totals(cracks: Sequence[Crack], surface_px: int, has_scale: bool) -> dict[str, Any]:
    """Return one picture's crack count, cracked share, total length, greatest width and total area."""
    area = sum(crack.area_px for crack in cracks)
    figures = {
        "length_px": sum(crack.length_px for crack in cracks),
        "width_max_px": max((crack.width_max_px for crack in cracks), default=0),
        "area_px": area,
    }
    if has_scale:
        figures |= {
            "length_mm": sum(crack.length_mm or 0 for crack in cracks),
            "width_max_mm": max((crack.width_max_mm or 0 for crack in cracks), default=0),
            "area_mm2": sum(crack.area_mm2 or 0 for crack in cracks),
        }
    return {"cracks": len(cracks), "cracked_share": round(area / max(surface_px, 1), 8)} | rounded(figures)


def total_columns(has_scale: bool) -> list[str]:
    """Return the names of the figures that `picture_totals` gives."""
    return list(picture_totals([], 1, has_scale))


def rounded(figures: dict[str, Any]) -> dict[str, Any]:
    """Return the figures with every float rounded to three decimals."""
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}
