"""The tables, and `summary.json`."""

import csv
import dataclasses
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmcrack.errors import name_some
from mmcrack.files import write_csv
from mmcrack.inspection.findings import Findings
from mmcrack.inspection.pictures import Finding, Picture
from mmcrack.inspection.records import InputRecord
from mmcrack.inspection.totals import physical_cracks, physical_totals, picture_totals, rounded, total_columns
from mmcrack.matching.counting import groups_of
from mmcrack.measure.cracks import Crack
from mmcrack.measure.width_classes import WidthClasses

_FIGURES = [field.name for field in dataclasses.fields(Crack) if field.repr and field.name != "number"]
# Newer columns come after those of the first release, so that spreadsheets built on the old positions still work.
_LATER = ("uncertainty", "confidence", "pattern", "network")
_FIRST_FIGURES = [name for name in _FIGURES if not any(word in name for word in _LATER)]
_SHOT = ["taken", "latitude", "longitude", "camera"]


class Table(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Any]]


def crack_row(picture: Picture, finding: Finding, graded: bool) -> dict[str, Any]:
    """Return a finding as a row of `cracks.csv`. If `graded`, a crack with a scale also gets its width classes."""
    crack, edit, classes = finding.crack, finding.edit, picture.classes
    row = {"image": picture.view.input, "crack": crack.number} | rounded(
        {name: getattr(crack, name) for name in _FIGURES}
    )
    row |= dict(id=finding.id, review=edit.review, reviewer=edit.reviewer, note=edit.note, gauge_mm=edit.gauge_mm)
    row |= dict(frame=picture.view.frame, time_s=picture.view.time)
    if graded and crack.unit == "mm":
        names, lengths = classes.names, classes.lengths(crack.stretch_widths, crack.stretch_lengths)
        row["width_class"] = names[int(classes.index(np.array(crack.width_max)))]
        row |= dict(zip(_class_columns(classes), lengths.round(3).tolist(), strict=True))
    return row


def _class_columns(classes: WidthClasses) -> list[str]:
    return [f"length_mm {name}" for name in classes.names]


def crack_table(findings: Findings, rejected: bool = False) -> Table:
    """Return a row for each crack in each picture or, with `rejected`, for each one that a person has rejected."""
    bounds = findings.options.width_classes
    columns = ["image", "crack", *_FIRST_FIGURES, *["width_class"] * bool(bounds), "id"]
    columns += [name for name in _FIGURES if name not in _FIRST_FIGURES] + ["review", "reviewer", "note"]
    columns = [name for name in columns if findings.has_scale or "_mm" not in name] + ["gauge_mm"]
    columns += ["frame", "time_s"] * any(record.kind == "video" for record in findings.inputs)
    columns += _class_columns(WidthClasses.of("mm", bounds)) if bounds and findings.has_scale else []
    rows = (
        crack_row(picture, finding, bool(bounds))
        for picture in findings.pictures
        for finding in (picture.rejected if rejected else picture.findings)
    )
    columns = [name for name in columns if name != "crack" or not rejected]
    return Table(columns, [{name: row.get(name) for name in columns} for row in rows])


def image_table(findings: Findings) -> Table:
    """Return a row for each input. A video's totals count each of its cracks once."""
    columns = ["image", "kind", "status", "message", "width", "height", "scale", *total_columns(findings.has_scale)]
    columns += ["mask", *_SHOT, "element", "location", "reviewed"]
    rows = (_image_row(record, findings.pictures_by_input[record.name]) for record in findings.inputs)
    return Table(columns, [{name: row.get(name) for name in columns} for row in rows])


def _image_row(record: InputRecord, pictures: list[Picture]) -> dict[str, Any]:
    """Return one input's row of `images.csv`."""
    row: dict[str, Any] = dict(image=record.name, kind=record.kind, status=record.status)
    row["message"] = message_of(record, pictures)
    if not pictures:
        return row
    picture = next((picture for picture in pictures if picture.scale), pictures[0])
    view, has_scale = picture.view, picture.scale is not None
    row |= dict(width=view.width, height=view.height, scale=picture.scale and picture.scale.description)
    row |= dict(element=view.element, location=picture.entries.get("location"))
    row |= dict(reviewed=all(picture.is_reviewed for picture in pictures)) | {
        name: getattr(view.shot, name) for name in _SHOT
    }
    if record.kind == "video":
        return row | physical_totals(physical_cracks(pictures), has_scale)
    return row | picture_totals(picture.cracks, view.surface_px, has_scale) | dict(mask=view.files.get("mask"))


def message_of(record: InputRecord, pictures: list[Picture]) -> str:
    """Return all the messages about one input and its pictures as one text."""
    parts = [record.message, *(picture.view.message for picture in pictures)]
    if any(picture.view.mask_origin == "repainted" for picture in pictures):
        parts.append("Its mask was repainted, and is measured as it stands. Delete the mask to have the model's again.")
    return " ".join(part.strip() for part in parts if part)


def grouped_messages(findings: Findings) -> list[tuple[str, str]]:
    """Return the status and the text of each different message, led by the names of the inputs that it is about."""
    names: dict[tuple[str, str], list[str]] = {}
    for record in findings.inputs:
        if message := message_of(record, findings.pictures_by_input[record.name]):
            names.setdefault((record.status, message), []).append(record.name)
    return [
        (status, message if len(inputs) == 1 and inputs[0] in message else f"{name_some(inputs, 50)}: {message}")
        for (status, message), inputs in names.items()
    ]


def summary(findings: Findings) -> dict[str, Any]:
    """Return the report's headline figures, with each physical crack counted once."""
    cracks, bounds, pictures = findings.cracks, findings.options.width_classes, findings.pictures
    figures = physical_totals(cracks, findings.has_scale)
    if findings.has_scale:
        scaled = [crack for crack in cracks if crack.unit == "mm"]
        figures["cracks_without_scale"] = len(cracks) - len(scaled)
        if bounds:
            lengths = sum((crack.length_by_class for crack in scaled), np.zeros(len(bounds) + 1))
            names = WidthClasses.of("mm", bounds).names
            figures["length_by_class_mm"] = dict(zip(names, lengths.round(3).tolist(), strict=True))
    titles = {picture.view.key: picture.view.title for picture in pictures}
    return figures | dict(
        inputs=len(findings.inputs),
        failed=sum(record.status == "failed" for record in findings.inputs),
        pictures=len(pictures),
        pictures_with_cracks=sum(bool(picture.findings) for picture in pictures),
        joined=[[titles[key] for key in sorted(keys, key=titles.__getitem__)] for keys in groups_of(findings.overlaps)],
        review=review_counts(findings),
    )


def review_counts(findings: Findings) -> dict[str, Any]:
    """Count the physical cracks with each verdict and the reviewed pictures, and name the people and the site."""
    every = [finding for picture in findings.pictures for finding in picture.findings + picture.rejected]
    verdicts = Counter(verdict for _, verdict in {(finding.id, finding.edit.review) for finding in every})
    counts = {verdict: verdicts[verdict] for verdict in ("accepted", "rejected", "added", "edited")}
    return counts | dict(
        pictures_reviewed=sum(picture.is_reviewed for picture in findings.pictures),
        reviewers=sorted({finding.edit.reviewer for finding in every} - {""}),
        inspector=findings.about.get("inspector", ""),
        site=findings.about.get("site", ""),
        date=findings.about.get("date", ""),
    )


def rescale_frames(path: Path, mm_per_px: float | None) -> None:
    """Bring the millimetres in a video's table of frames up to date with its scale."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))

    def rescaled() -> Iterator[dict[str, Any]]:
        for row in rows:
            figures = {name: row[name] for name in ("frame", "time_s", *total_columns(False))}
            if mm_per_px:
                in_mm = {f"{name}_mm": float(row[f"{name}_px"]) * mm_per_px for name in ("length", "width_max")}
                figures |= rounded(in_mm | {"area_mm2": float(row["area_px"]) * mm_per_px**2})
            yield figures

    write_csv(path, ["frame", "time_s", *total_columns(bool(mm_per_px))], rescaled())
