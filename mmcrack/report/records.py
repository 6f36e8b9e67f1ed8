"""What is kept of each input once its pixels are gone: all that the tables and the report need."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mmcrack.measure import Crack
from mmcrack.report.width_classes import WidthClasses

CRACK_COLUMNS = [item.name for item in dataclasses.fields(Crack) if item.name not in ("number", "centerline", "pixel")]


@dataclass
class Record:
    """Plain values only, since it is saved as JSON for a later run to reuse.

    Attributes:
        status: `ok`, `failed`, or `partial` for a video that broke off.
        files: outputs by role, relative to the output folder.
        video: figures over a video's frames, which take the place of `totals` and `cracks`.
    """

    name: str
    kind: str
    status: str = "ok"
    message: str = ""
    width: int | None = None
    height: int | None = None
    scale: str = ""
    totals: dict[str, Any] = field(default_factory=dict)
    cracks: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    video: dict[str, Any] = field(default_factory=dict)

    @property
    def notice(self) -> str:
        return self.message if self.name in self.message else f"{self.name}: {self.message.strip()}"

    @property
    def unit(self) -> str:
        return "mm" if self.scale else "px"


def crack_row(crack: Crack, bounds_mm: Sequence[float]) -> dict[str, Any]:
    row = {"crack": crack.number} | _rounded({name: getattr(crack, name) for name in CRACK_COLUMNS})
    if bounds_mm and crack.width_max_mm is not None:
        classes = WidthClasses.of("mm", bounds_mm)
        row["width_class"] = classes.names[classes.index_of(crack)]
    return row


def totals(cracks: Sequence[Crack], surface_px: int, has_scale: bool) -> dict[str, Any]:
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
    return {"cracks": len(cracks), "cracked_share": round(area / max(surface_px, 1), 8)} | _rounded(figures)


def total_columns(has_scale: bool) -> list[str]:
    return list(totals([], 1, has_scale))


def _rounded(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}
