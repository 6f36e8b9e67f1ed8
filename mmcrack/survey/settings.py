"""The user's choices for a run."""

from dataclasses import dataclass
from pathlib import Path

from mmcrack.measure.scale import Scale
from mmcrack.report.width_classes import WidthClasses


@dataclass(frozen=True)
class Settings:
    out: Path
    mm_per_px: float | None = None
    marker_mm: float | None = None
    width_classes: tuple[float, ...] = ()
    title: str = "Crack report"
    every: int = 1
    max_size: int | None = None
    labelme: bool = False

    def classes(self, scale: Scale | None) -> WidthClasses:
        return WidthClasses.of("px" if scale is None else "mm", self.width_classes)
