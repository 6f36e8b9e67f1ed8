"""The summary and the tables as one Excel workbook."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import xlsxwriter

from mmcrack.errors import InputError
from mmcrack.files import atomic_path
from mmcrack.report.exports import ExportContents
from mmcrack.report.tables import Table

_MOST_ROWS = 1_048_575  # Excel's limit, less the heading


def write(path: Path, contents: ExportContents) -> None:
    """Write a workbook with a sheet for the summary and one for each table.

    Text is always written as text, so that no name or note can become a formula or a link.
    """
    summary, tables = {"title": contents.findings.options.title} | contents.summary, contents.sheets
    figures = Table(["figure", "value"], [dict(figure=name, value=value) for name, value in _flattened(summary)])
    if any(len(table.rows) > _MOST_ROWS for table in tables.values()):
        raise InputError(f"A sheet holds at most {_MOST_ROWS:,} rows. The CSV files have them all.")
    with atomic_path(path) as partial, partial.open("wb") as file, xlsxwriter.Workbook(file) as book:
        bold = book.add_format({"bold": True, "bg_color": "#F3F5F8"})
        for name, table in {"Summary": figures, **tables}.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            sheet.write_row(0, 0, table.columns, bold)
            for number, row in enumerate(table.rows, start=1):
                sheet.write_row(number, 0, [row[column] for column in table.columns])
            for index, column in enumerate(table.columns):
                longest = max((len(str(row[column] or "")) for row in table.rows[:200]), default=0)
                sheet.set_column(index, index, min(max(longest, len(column) + 2) + 2, 60))
            sheet.freeze_panes(1, 1)
            if table is not figures:
                sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    sheet.write_string(row, column, text.encode(errors="backslashreplace").decode(), style)
    return 0  # any other value would end the row


def _flattened(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a (name, value) pair for each figure, including those inside dictionaries and lists."""
    for name, value in figures.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}: ")
        elif isinstance(value, list):
            yield from ((prefix + name, ", ".join(each) if isinstance(each, list) else each) for each in value)
        else:
            yield prefix + name, value
