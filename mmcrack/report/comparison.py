"""The outputs of `mmcrack compare`: `changes.csv`, and a page with each pair of pictures under a slider."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmcrack import __version__
from mmcrack.errors import InputError
from mmcrack.files import write_csv, write_text
from mmcrack.images import shrunk_size, write_image
from mmcrack.inspection.findings import Findings
from mmcrack.inspection.folder import check_free, generating, locked
from mmcrack.inspection.pixels import open_pixels
from mmcrack.inspection.scheduler import Scheduler
from mmcrack.inspection.totals import rounded
from mmcrack.matching.changes import Comparison
from mmcrack.matching.features import to_small
from mmcrack.matching.visits import CHANGES, Change, Pair, list_changes, pair_pictures
from mmcrack.report.page_shapes import path_of
from mmcrack.report.templating import environment

PAGE, TABLE, _PICTURES = "changes.html", "changes.csv", "pairs"
_PICTURE_PX = 2000
_FIGURES = ("length_change", "width_before", "width_after", "width_change", "least_length_change", "least_width_change")


@dataclass(frozen=True)
class Changes:
    """What a comparison found.

    Attributes:
        rows: those of `changes.csv`.
        counts: how many cracks had each kind of change.
        unpaired: for the earlier and for the later visit, the pictures that have no pair.
    """

    rows: list[dict[str, Any]]
    counts: dict[str, int]
    unpaired: list[list[str]]


def write_comparison(folders: tuple[Path, Path], visits: tuple[Findings, Findings], out: Path) -> Changes:
    """Compare the two visits, and write the outputs into the folder `out`."""
    if out.is_file():
        raise InputError(f"--out must be a folder, and {out} is a file.")
    check_free(out, [PAGE, TABLE, _PICTURES])
    with locked(out), generating(out, [PAGE, TABLE, _PICTURES]):
        pairs = pair_pictures(folders, visits)
        changes = list_changes(visits, pairs)
        paired = {picture for pair in pairs for picture in (pair.before, pair.after)}
        unpaired = [[each.view.title for each in visit.pictures if each not in paired] for visit in visits]
        units = ["px", "mm"][: 1 + visits[1].has_scale]
        columns = ["before_id", "after_id", "change", *(f"{name}_{unit}" for unit in units for name in _FIGURES)]
        columns += ["before_image", "before_crack", "after_image", "after_crack", "remark"]
        rows = [{name: row.get(name) for name in columns} for row in map(_row, changes)]
        write_csv(out / TABLE, columns, rows)
        counts = {kind: len({each.after or each.before for each in changes if each.change == kind}) for kind in CHANGES}
        shown = _shown_pairs(pairs, changes)
        written = Scheduler().map(lambda entry: _write_pictures(entry, folders, out), shown, "pair")
        page = (
            environment()
            .get_template(PAGE)
            .render(
                visits=visits,
                dates=[_date_of(visit) for visit in visits],
                changes=changes,
                counts=counts,
                pairs=shown,
                pair_of={change: entry["number"] for entry in shown for change in entry["changes"]},
                paired=len(pairs),
                unpaired=unpaired,
                path_along=_path_along,
                width_chart=_width_chart,
                version=__version__,
            )
        )
        write_text(out / PAGE, page)
        for stale in set((out / _PICTURES).glob("pair-*.jpg")).difference(*written):
            stale.unlink()
    return Changes(rows, counts, unpaired)


def _row(change: Change) -> dict[str, Any]:
    """Return a change as a row of `changes.csv`, with its figures in pixels and, if it has a scale, in millimetres."""
    row: dict[str, Any] = dict(change=change.change, remark=change.remark)
    for name, crack in (("before", change.before), ("after", change.after)):
        if crack:
            row |= {f"{name}_id": crack.finding.id, f"{name}_image": crack.picture.view.input}
            row[f"{name}_crack"] = crack.finding.crack.number
    if comparison := change.shown or change.measured:
        figures = dict(length_change=change.new_length, least_length_change=change.least_length)
        if wide := change.widening:
            figures |= dict(width_before=wide.there, width_after=wide.here, width_change=wide.here - wide.there)
            figures["least_width_change"] = wide.least
        measured = comparison.finding.crack
        per_px = {"px": measured.length_px / (measured.length_mm or measured.length_px), measured.unit: 1}
        row |= rounded(
            {
                f"{name}_{unit}": value * factor
                for unit, factor in per_px.items()
                for name, value in figures.items()
                if value is not None
            }
        )
    return row


def _shown_pairs(pairs: Sequence[Pair], changes: Sequence[Change]) -> list[dict[str, Any]]:
    """Choose the pairs for the page: those that show a change best, then one for each later picture not yet shown."""
    pair_of = {comparison: pair for pair in pairs for comparison in pair.later}
    chosen: dict[Pair, list[Change]] = {}
    for change in changes:
        if change.shown:
            chosen.setdefault(pair_of[change.shown], []).append(change)
    pictures = {pair.after for pair in chosen}
    for pair in pairs:
        if pair.after not in pictures:
            pictures.add(pair.after)
            chosen[pair] = []
    return [dict(number=number, pair=pair, changes=own) for number, (pair, own) in enumerate(chosen.items(), start=1)]


def _write_pictures(entry: dict[str, Any], folders: tuple[Path, Path], out: Path) -> list[Path]:
    """Write a pair's earlier picture, warped to fit the later one, and the later picture. Return the two paths."""
    pair, small = entry["pair"], []
    views = pair.before.view, pair.after.view
    for folder, view in zip(folders, views, strict=True):
        with open_pixels(folder, view) as read:
            small.append(read((0, 0, view.width, view.height), shrunk_size((view.height, view.width), _PICTURE_PX)))
    between = to_small(views[1], small[1]) @ pair.homography @ np.linalg.inv(to_small(views[0], small[0]))
    small[0] = cv2.warpPerspective(
        small[0], between, small[1].shape[1::-1], flags=cv2.INTER_CUBIC, borderValue=(32, 37, 44)
    )
    paths = [out / _PICTURES / f"pair-{entry['number']}-{side}.jpg" for side in ("before", "after")]
    for path, image in zip(paths, small, strict=True):
        write_image(path, image, (cv2.IMWRITE_JPEG_QUALITY, 88))
    return paths


def _date_of(visit: Findings) -> str:
    """Return the words for a visit's date: when it was photographed or, if most have no date, processed."""
    taken = [picture.view.shot.taken[:10] for picture in visit.pictures if picture.view.shot.taken]
    if len(taken) > len(visit.pictures) / 2:
        return f"photographed {max(taken)}"
    return f"processed {max((record.date for record in visit.inputs), default='')}"


def _path_along(comparison: Comparison, points: np.ndarray) -> str:
    """Return SVG path data through the crack's points with those indices."""
    breaks = np.flatnonzero((np.diff(points) > 3) | (np.diff(comparison.line[points]) != 0)) + 1
    return "".join(path_of(comparison.places[run]) for run in np.split(points, breaks) if len(run) > 1)


def _width_chart(comparison: Comparison, bins: int = 30) -> list[str]:
    """Return the later and the earlier widths as the points of two SVG polylines, in a chart 100 wide and 30 high."""
    widths = comparison.widths[:, ~np.isnan(comparison.widths).any(axis=0)]
    parts = np.array_split(widths, min(bins, max(widths.shape[1] // 8, 2)), axis=1)
    steps = np.stack([np.median(part, axis=1) for part in parts], axis=1) if widths.shape[1] > 1 else np.zeros((2, 2))
    across, heights = np.linspace(0, 100, steps.shape[1]), 30 - 28 * steps / max(steps.max(), 1e-9)
    return [" ".join(f"{x:.0f},{y:.1f}" for x, y in zip(across, row, strict=True)) for row in heights]
