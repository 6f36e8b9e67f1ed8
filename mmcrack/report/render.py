"""Writing every output in the results folder from what the store holds."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mmcrack.errors import InputError, name_some
from mmcrack.files import write_csv, write_text
from mmcrack.inspection.findings import Findings, load_findings
from mmcrack.inspection.folder import generating, remove_unused_files
from mmcrack.inspection.pictures import Picture
from mmcrack.inspection.records import InputRecord, View
from mmcrack.inspection.scheduler import Scheduler
from mmcrack.inspection.store import Store
from mmcrack.report import tables
from mmcrack.report.drawings import draw_picture
from mmcrack.report.exports import EXPORTS, RASTER_LINES, ExportContents, chosen_exports, export_outputs
from mmcrack.report.page import write_report
from mmcrack.report.templating import counted
from mmcrack.sources.scales_file import match_scales

_TABLE_FILES = {"Cracks": "cracks.csv", "Pictures": "images.csv", "Rejected": "rejected.csv"}


@dataclass
class Rendered:
    """The outcome of writing the outputs.

    Attributes:
        notes: what the user should know about the inspection as a whole.
        failures: a message for each output that could not be written.
    """

    findings: Findings
    summary: dict[str, Any]
    notes: list[str]
    failures: list[str] = field(default_factory=list)


class _Outputs:
    """Keeps track of the files written. One that fails, such as a table open in Excel, does not stop the others."""

    def __init__(self, store: Store, failures: list[str]) -> None:
        self.store, self.failures = store, failures
        self.used: set[str] = set()

    @contextmanager
    def writing(self, name: str) -> Iterator[Any]:
        """Yield the path to write an output to. Only outputs that are written this way survive the clean-up."""
        self.used.add(name)
        self.store.note_written([name])
        try:
            yield self.store.folder / name
        except PermissionError:
            self.failures.append(f"{name} was not written. Close it in any other program, and run `mmcrack report`.")
        except (OSError, InputError) as error:
            self.failures.append(f"{name} was not written: {error}")


def render(store: Store) -> Rendered:
    """Write the overlays, the tables, the page and the exports, and remove what they no longer describe."""
    findings = load_findings(store)
    rendered = Rendered(findings, tables.summary(findings), _notes(findings, store))
    outputs = _Outputs(store, rendered.failures)
    _draw_all(findings.pictures, outputs)
    sheets = {"Cracks": tables.crack_table(findings), "Pictures": tables.image_table(findings)}
    if (rejected := tables.crack_table(findings, rejected=True)).rows:
        sheets["Rejected"] = rejected
    optional = [_TABLE_FILES["Rejected"]] if "Rejected" in sheets else []
    with generating(store.folder, optional + export_outputs(findings.options.exports)):
        for name, table in sheets.items():
            with outputs.writing(_TABLE_FILES[name]) as path:
                write_csv(path, *table)
        _write_exports(rendered, sheets, outputs)
    _rescale_videos(findings, outputs)
    with outputs.writing("summary.json") as path:
        write_text(path, json.dumps(rendered.summary, indent=2) + "\n")
    with outputs.writing("report.html") as path:
        write_report(path, findings, rendered.summary, rendered.notes, outputs.used)
    owners: list[InputRecord | View] = [
        *findings.inputs,
        *(picture.view for picture in findings.pictures),
        *store.set_aside_views(),
    ]
    remove_unused_files(store, outputs.used | {name for owner in owners for name in owner.files.values()})
    return rendered


def _draw_all(pictures: Sequence[Picture], outputs: _Outputs) -> None:
    """Write every picture's overlay, preview and close-ups, on several threads."""
    scheduler = Scheduler()

    def draw(picture: Picture) -> list[str]:
        try:
            # Drawing needs a third of the memory that finding cracks does.
            with scheduler.limit_memory(picture.view.width * picture.view.height // 3):
                return draw_picture(outputs.store, picture)
        except (OSError, InputError) as error:
            outputs.failures.append(f"The overlay of {picture.view.title} was not drawn: {error}")
            return []

    outputs.used.update(*scheduler.map(draw, pictures, "picture"))


def _write_exports(rendered: Rendered, sheets: dict[str, tables.Table], outputs: _Outputs) -> None:
    findings = rendered.findings
    for export in (RASTER_LINES, *chosen_exports(findings.options.exports)):
        for name, pictures in export.files(findings.pictures).items():
            with outputs.writing(name) as path:
                export.write(path, ExportContents(pictures, findings, rendered.summary, sheets))


def _rescale_videos(findings: Findings, outputs: _Outputs) -> None:
    """Update each video's table of frames to its current scale, unless that scale came from a marker."""
    videos = [record for record in findings.inputs if record.video and not record.video["by_marker"]]
    listed = match_scales(findings.options.scales, findings.pictures_by_input)[0] if videos else {}
    for record in videos:
        scale, pictures = listed.get(record.name, findings.options.mm_per_px), findings.pictures_by_input[record.name]
        with outputs.writing(record.files["frames"]) as path:
            tables.rescale_frames(path, scale and scale / pictures[0].view.zoom)


def _notes(findings: Findings, store: Store) -> list[str]:
    """Return what the user should know about the whole inspection, such as missing scales and skipped files."""
    options, notes = findings.options, []

    def note(text: str, pictures: list[Picture]) -> None:
        if names := list(dict.fromkeys(picture.view.input for picture in pictures)):
            notes.append(f"{text}: {name_some(names)}.")

    unscaled = [picture for picture in findings.pictures if not picture.scale]
    if options.distance_m:
        lensless = [picture for picture in findings.pictures if not picture.view.shot.focal_35mm]
        note("The distance gives no scale without a 35 mm focal length in the EXIF tags, which these lack", lensless)
    if options.width_classes or "dxf" in options.exports or findings.has_scale:
        note("These have no scale, so they are measured in pixels, and are in no width class and no DXF", unscaled)
    if options.mm_per_px:
        rasters = [(picture, picture.view.grid) for picture in findings.pictures if picture.view.grid]
        kept = [
            each for each, grid in rasters if each.scale and np.array_equal(each.scale.homography, grid["homography"])
        ]
        note("These keep the scale of their georeferencing", kept)
    for export in chosen_exports(options.exports):
        if export.left_out:
            note(export.left_out, [picture for picture in findings.pictures if not export.takes(picture)])
    if unknown := [name for name in options.exports if name not in EXPORTS]:
        notes.append(f"These exports need a later mmcrack, and were not written: {name_some(unknown)}.")
    if options.skipped:
        count = counted(len(options.skipped), "file")
        notes.append(f"Skipped {count} of a kind that is not read: {name_some(options.skipped, 20)}.")
    if findings.unused_scales:
        notes.append(f"These rows of the scales name no input: {name_some(findings.unused_scales)}.")
    if aside := list(dict.fromkeys(view.input for view in store.set_aside_views())):
        notes.append(
            f"Edits to pictures that are no longer in this inspection are kept for their return: {name_some(aside)}."
        )
    return notes
