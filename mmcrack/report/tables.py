"""`cracks.csv` and `images.csv`."""

from collections.abc import Sequence
from pathlib import Path

from mmcrack.files import write_csv
from mmcrack.report.records import CRACK_COLUMNS, Record, total_columns


def write_tables(records: Sequence[Record], out: Path, graded: bool) -> None:
    """The columns in millimetres are there when some input had a scale."""
    has_scale = any(record.scale for record in records)
    figures = [name for name in CRACK_COLUMNS if has_scale or "_mm" not in name]
    columns = ["image", "crack", *figures, *(["width_class"] if graded else [])]
    cracks = ({"image": record.name} | row for record in records for row in record.cracks)
    write_csv(out / "cracks.csv", columns, ({name: row.get(name) for name in columns} for row in cracks))

    described = ["kind", "status", "message", "width", "height", "scale"]
    images = (
        {"image": record.name, "mask": record.files.get("mask")}
        | {name: getattr(record, name) for name in described}
        | record.totals
        for record in records
    )
    write_csv(out / "images.csv", ["image", *described, *total_columns(has_scale), "mask"], images)
