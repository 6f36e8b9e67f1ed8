"""`report.html`."""

import datetime
import heapq
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np

from mmcrack import __version__
from mmcrack.files import write_text
from mmcrack.measure.cracks import FINEST_PX
from mmcrack.report.records import Record
from mmcrack.report.width_classes import WidthClasses

MOST_ROWS = 1000  # a browser lays out longer tables slowly, and cracks.csv has them all


def write_report(
    records: Sequence[Record], out: Path, title: str, method: Mapping[str, str], bounds_mm: Sequence[float]
) -> None:
    """`method` holds lines that say how the cracks were found, such as the model and its terms."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= dict(figure=_figure, length_in=_length, url=lambda path: quote(os.fsencode(path)))
    numbered = list(enumerate(records, start=1))
    stills = [(number, record) for number, record in numbered if record.totals]
    # Pixels and millimetres cannot be added or ranked together, so each has its own part.
    parts = [
        _part([item for item in stills if item[1].unit == unit], WidthClasses.of(unit, bounds_mm))
        for unit in ("mm", "px")
        if any(record.unit == unit for _, record in stills)
    ]
    page = environment.get_template("report.html").render(
        title=title,
        records=records,
        problems=[record for record in records if record.message],
        stills=sorted(stills, key=lambda item: not item[1].cracks),
        videos=[(record, _legend(WidthClasses.of(record.unit, bounds_mm))) for record in records if record.video],
        parts=parts,
        graded=bool(bounds_mm),
        scales=sorted({record.scale for record in records if record.scale}),
        method=method,
        finest_px=FINEST_PX,
        date=datetime.date.today().isoformat(),
        version=__version__,
    )
    write_text(out / "report.html", page)


def _part(stills: list[tuple[int, Record]], classes: WidthClasses) -> dict[str, Any]:
    width, length = f"width_max_{classes.unit}", f"length_{classes.unit}"
    cracks = [(number, record, row) for number, record in stills for row in record.cracks if row[width] is not None]
    widths, lengths = (np.array([row[key] for *_, row in cracks]) for key in (width, length))
    indices = np.array([classes.index(value) for value in widths.tolist()], int)
    fine = [row for *_, row in cracks if row["too_fine"]]
    return dict(
        unit=classes.unit,
        pictures=len(stills),
        cracked=sum(bool(record.cracks) for _, record in stills),
        count=len(cracks),
        length=lengths.sum(),
        widest=widths.max(initial=0),
        too_fine=len(fine),
        finest=min((row[f"width_mean_{classes.unit}"] for row in fine), default=0),
        classes=[
            dict(name=name, count=int((indices == index).sum()), length=lengths[indices == index].sum())
            for index, name in enumerate(classes.names)
        ],
        legend=_legend(classes),
        histogram=_histogram(widths, indices, len(classes.names)) if cracks else None,
        rows=[
            (*item, classes.index(item[2][width]))
            for item in heapq.nlargest(MOST_ROWS, cracks, lambda item: item[2][width])
        ],
    )


def _legend(classes: WidthClasses) -> list[dict[str, str]]:
    return [
        dict(name=name, colour="#" + rgb.tobytes().hex())
        for name, rgb in zip(classes.names, classes.colours, strict=True)
    ]


def _histogram(widths: np.ndarray, indices: np.ndarray, classes: int, bars: int = 14) -> dict[str, Any]:
    """Bars of a round width, stacked by class. The last takes in all that is wider, so one gap cannot flatten it."""
    rough = max(float(np.percentile(widths, 97)), 1e-3) / (bars - 2)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    places = np.minimum((widths / step + 1e-9).astype(int), bars - 1)
    counts = np.zeros((max(places.max() + 1, 6), classes), int)
    np.add.at(counts, (places, indices), 1)
    return dict(step=step, bars=counts.tolist(), tallest=int(counts.sum(axis=1).max()), open_ended=len(counts) == bars)


def _figure(value: float) -> str:
    """No more digits than a measurement of that size can carry."""
    return f"{value:,.0f}" if value >= 100 or value == 0 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def _length(value: float, unit: str) -> str:
    return f"{_figure(value / 1000)} m" if unit == "mm" and value >= 1000 else f"{value:,.0f} {unit}"
