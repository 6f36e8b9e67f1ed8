"""Writing `report.html`."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmcrack import __version__
from mmcrack.files import write_text
from mmcrack.inspection.findings import Findings
from mmcrack.inspection.pictures import Picture
from mmcrack.inspection.totals import PhysicalCrack, physical_cracks, physical_totals
from mmcrack.measure.width_classes import STANDARDS, WidthClasses
from mmcrack.report import drawings, page_shapes
from mmcrack.report.tables import grouped_messages
from mmcrack.report.templating import environment

MOST_ROWS = 1000  # a browser lays out longer tables slowly; each picture lists its own cracks, and cracks.csv all


def write_report(
    path: Path, findings: Findings, summary: dict[str, Any], notes: Sequence[str], written: Collection[str]
) -> None:
    """Write the report's page. `written` holds the names of the other outputs, so that the page can link to them."""
    options, by_input = findings.options, findings.pictures_by_input
    taken = [picture.view.shot.taken[:10] for picture in findings.pictures if picture.view.shot.taken]
    elements: dict[str, list[Picture]] = defaultdict(list)
    for picture in sorted(findings.pictures, key=lambda picture: picture.view.element):
        elements[picture.view.element].append(picture)
    method: dict[str, dict[str, None]] = defaultdict(dict)
    for name, text in (line for record in findings.inputs for line in record.method.items()):
        method[name][text] = None
    # Pixels and millimetres cannot be added or ranked together, so each has its own part.
    units = {picture.classes.unit for picture in findings.pictures} | {crack.unit for crack in findings.cracks}
    page = (
        environment()
        .get_template("report.html")
        .render(
            options=options,
            summary=summary,
            parts=[_unit_section(findings, WidthClasses.of(unit, options.width_classes)) for unit in sorted(units)],
            elements=elements,
            problems=grouped_messages(findings),
            notes=notes,
            videos=[_video_section(record, by_input[record.name]) for record in findings.inputs if record.video],
            downloads=[name for name in sorted(written) if "/" not in name and name != path.name],
            method=method,
            standard=STANDARDS.get(options.standard or ""),
            scales=sorted({picture.scale.description for picture in findings.pictures if picture.scale}),
            taken=sorted(set(taken)) if len(taken) > len(findings.pictures) / 2 else [],
            date=max((record.date for record in findings.inputs), default=""),
            version=__version__,
            page_shapes=page_shapes,
            drawings=drawings,
        )
    )
    write_text(path, page)


def _unit_section(findings: Findings, classes: WidthClasses) -> dict[str, Any]:
    """Return the template's values for the part of the page that covers one unit, pixels or millimetres."""
    cracks = [crack for crack in findings.cracks if crack.unit == classes.unit]
    pictures = [picture for picture in findings.pictures if picture.classes.unit == classes.unit]
    by_element: dict[str, list[PhysicalCrack]] = {picture.view.element: [] for picture in pictures}
    for crack in cracks:
        by_element.setdefault(crack.picture.view.element, []).append(crack)
    widths = np.array([crack.width_max for crack in cracks])
    return _figures(cracks, classes) | dict(
        unit=classes.unit,
        classes=classes,
        pictures=len(pictures),
        cracked=sum(bool(picture.findings) for picture in pictures),
        cracks=cracks[:MOST_ROWS],
        too_fine=sum(crack.finding.crack.too_fine for crack in cracks),
        counts=np.bincount(classes.index(widths), minlength=len(classes.names)).tolist(),
        elements={name: _figures(own, classes) for name, own in sorted(by_element.items())},
        histogram=_histogram(widths, classes) if cracks else None,
    )


def _figures(cracks: Sequence[PhysicalCrack], classes: WidthClasses) -> dict[str, Any]:
    """Return the cracks' count, total length, length in each class and greatest width."""
    lengths = sum((crack.length_by_class for crack in cracks), np.zeros(len(classes.names)))
    widest = max((crack.width_max for crack in cracks), default=0)
    return dict(count=len(cracks), length=lengths.sum(), lengths=lengths.tolist(), widest=widest)


def _video_section(record: Any, pictures: list[Picture]) -> dict[str, Any]:
    """Return the template's values for one video, whose key frames are `pictures`."""
    cracks = physical_cracks(pictures)
    unit = "mm" if any(picture.scale for picture in pictures) else "px"
    return dict(
        record=record,
        unit=unit,
        totals=physical_totals(cracks, unit == "mm"),
        cracks=cracks,
        poster=(cracks[0].picture if cracks else pictures[0]).view,
        classes=WidthClasses(**record.video["classes"]),
    )


def _histogram(widths: np.ndarray, classes: WidthClasses, bars: int = 12) -> dict[str, Any]:
    """Return a histogram of the widths, with a round step and with bars stacked by class.

    The last bar holds all the wider cracks, so that one very wide crack cannot squeeze the others into a single bar.
    """
    rough = max(float(np.percentile(widths, 97)), 1e-3) / (bars - 2)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    places = np.minimum((widths / step + 1e-9).astype(int), bars - 1)
    counts = np.zeros((max(places.max() + 1, 6), len(classes.names)), int)
    np.add.at(counts, (places, classes.index(widths)), 1)
    return dict(step=step, bars=counts.tolist(), tallest=int(counts.sum(axis=1).max()), open_ended=len(counts) == bars)
