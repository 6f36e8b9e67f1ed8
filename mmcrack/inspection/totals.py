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

    Attributes:
        picture, finding: where its greatest width is best seen.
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
    """Those in millimetres come first, and then those in pixels; each widest first."""
    sightings: dict[str, list[tuple[Picture, Finding]]] = defaultdict(list)
    for picture in pictures:
        for finding in picture.findings:
            sightings[finding.id].append((picture, finding))
    cracks = [_combine(seen) for seen in sightings.values()]
    return sorted(cracks, key=lambda crack: (crack.unit, -crack.width_max, -crack.length))


def _combine(seen: Sequence[tuple[Picture, Finding]]) -> PhysicalCrack:
    def merit(sighting: tuple[Picture, Finding]) -> tuple:
        """A better view of a place overrules a worse one, so first ask whose widest place is counted."""
        picture, finding = sighting
        crack, is_scaled = finding.crack, finding.crack.unit == "mm"
        width = crack.stretch_widths[finding.counted].max(initial=0) * (1 if is_scaled else picture.pixel_size)
        return is_scaled, bool(finding.counted[crack.widest]), width

    best_picture, best = max(seen, key=merit) if len(seen) > 1 else seen[0]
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
    """The count, the length and the greatest width. Figures in millimetres are of the cracks that have a scale."""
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
    return list(picture_totals([], 1, has_scale))


def rounded(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}
