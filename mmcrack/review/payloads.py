"""The descriptions of pictures and cracks that the server sends to the review page."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mmcrack.inspection.pictures import Finding, Picture
from mmcrack.inspection.records import Overlap
from mmcrack.report import page_shapes
from mmcrack.report.exports import EXPORTS


def export_choice(name: str, pictures: Iterable[Picture], stored: Collection[str]) -> dict[str, Any]:
    """Return an export's box in the Finish dialog. It is ticked if it has anything to hold, or was written before."""
    export = EXPORTS[name]
    return dict(name=name, label=export.label, is_kept=name in stored, is_useful=any(map(export.takes, pictures)))


def overview(picture: Picture) -> dict[str, Any]:
    """Return what the page needs to list and sort the picture, and to count what a filter would reject."""
    view = picture.view
    return dict(
        key=view.key,
        title=view.title,
        element=view.element,
        unit=picture.classes.unit,
        has_measured_scale=bool(view.marker or view.grid),
        reviewed=picture.is_reviewed,
        cracks=[_crack_overview(finding) for finding in picture.findings],
    )


def _crack_overview(finding: Finding) -> dict[str, Any]:
    """Return what the page needs to list and filter a crack."""
    crack = finding.crack
    return dict(
        own=finding.own_id,
        id=finding.id,
        review=finding.edit.review,
        confidence=crack.confidence,
        length=round(crack.length_mm or crack.length_px, 1),
        width=round(crack.width_max, 3),
    )


def detail(picture: Picture, overlaps: Sequence[Overlap], pictures: Mapping[str, Picture]) -> dict[str, Any]:
    """Return all that the page needs to draw and edit one picture."""
    view, classes = picture.view, picture.classes
    partners = [(o.second if o.first == view.key else o.first, o) for o in overlaps if view.key in (o.first, o.second)]
    return overview(picture) | dict(
        width=view.width,
        height=view.height,
        is_raster=view.grid is not None,
        scale=picture.scale and picture.scale.description,
        own_scale=picture.entries.get("scale"),
        location=picture.entries.get("location", ""),
        legend=list(zip(classes.names, classes.css_colours, strict=True)),
        cracks=[_crack_detail(picture, finding) for finding in picture.findings + picture.rejected],
        overlaps=[
            dict(key=key, title=pictures[key].view.title, apart=o.second in pictures[o.first].entries.get("apart", ()))
            for key, o in partners
        ],
    )


def _crack_detail(picture: Picture, finding: Finding) -> dict[str, Any]:
    """Return all that the page needs to draw and edit one crack."""
    crack = finding.crack
    return _crack_overview(finding) | dict(
        number=crack.number,
        note=finding.edit.note,
        gauge_mm=finding.edit.gauge_mm,
        unit=crack.unit,
        uncertainty=crack.width_uncertainty_mm or crack.width_uncertainty_px,
        widest=[crack.widest_x + 0.5, crack.widest_y + 0.5],
        paths=page_shapes.coloured_paths(crack, picture.classes_of(crack)),
        bar=page_shapes.width_bar(crack),
        stretches=np.column_stack(
            [(crack.trace.middles[:, :2] + 0.5).round(1), crack.stretch_widths.round(3)]
        ).tolist(),
    )
