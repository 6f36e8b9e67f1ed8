"""Checking the options of a report, whether they come from the command line, from Python or from review."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmcrack.errors import InputError
from mmcrack.measure.scale import Scale
from mmcrack.measure.width_classes import STANDARDS
from mmcrack.report.exports import EXPORTS
from mmcrack.sources.scales_file import read_scales

_NEAREST_M, _FURTHEST_M = 0.01, 1000
_MOST_BOUNDS = 20


def chosen_options(
    title: str | None = None,
    mm_per_px: float | None = None,
    distance_m: float | None = None,
    scales: str | Path | None = None,
    width_classes: Sequence[float] | None = None,
    standard: str | None = None,
    export: Sequence[str] = (),
) -> dict[str, Any]:
    """Check the user's choices, and return the fields of `Options` that they set. A choice of None sets nothing."""
    chosen: dict[str, Any] = {} if title is None else dict(title=title)
    if mm_per_px is not None:
        Scale.uniform(mm_per_px)  # raises if it is out of range
        chosen |= dict(mm_per_px=mm_per_px, distance_m=None)  # a stored distance would overrule the new scale
    if distance_m is not None:
        if not _NEAREST_M <= distance_m <= _FURTHEST_M:
            raise InputError(f"The distance must be from {_NEAREST_M} to {_FURTHEST_M} metres, not {distance_m:g}.")
        chosen["distance_m"] = distance_m
    if scales is not None:
        chosen["scales"] = read_scales(Path(scales))
    if standard is not None:
        if standard not in STANDARDS or width_classes is not None:
            raise InputError(f"Give either width classes or a standard, which is one of {', '.join(STANDARDS)}.")
        width_classes = STANDARDS[standard].bounds_mm
    if width_classes is not None:
        bounds = [float(bound) for bound in width_classes]
        if bounds != sorted(set(bounds)) or len(bounds) > _MOST_BOUNDS or not all(0 < b < math.inf for b in bounds):
            raise InputError(f"Width classes are up to {_MOST_BOUNDS} rising widths in millimetres, like 0.3,1.0.")
        chosen |= dict(width_classes=bounds, standard=standard)
    exports = [export] if isinstance(export, str) else list(export)
    if not set(exports) <= set(EXPORTS):
        raise InputError(f"The exports are {', '.join(EXPORTS)}.")
    return chosen | dict(exports=exports)
