"""The formats that `--export` offers. The commands, the Python interface and the review page all read this table."""

import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmcrack.inspection.findings import Findings
from mmcrack.inspection.pictures import Picture
from mmcrack.report.tables import Table


@dataclass(frozen=True)
class ExportContents:
    """What the writer of an export is given. The reviewer's edits are already applied.

    Attributes:
        pictures: those that belong in this file.
        summary: as in `summary.json`. Every export should carry its `review`, which says who reviewed what.
        sheets: the tables of cracks and of pictures, by name.
    """

    pictures: Sequence[Picture]
    findings: Findings
    summary: dict[str, Any]
    sheets: dict[str, Table]


@dataclass(frozen=True)
class Export:
    """One format.

    Attributes:
        label: its name in the review page.
        path: in the results folder. With `{stem}`, it names a file for each picture.
        module: has the function `write(path, contents)`. It is imported only when needed, to keep start-up short.
        takes: says whether a picture can be written in this format.
        left_out: the note that names the pictures which cannot.
    """

    label: str
    path: str
    module: str
    takes: Callable[[Picture], bool] = lambda picture: True
    left_out: str = ""

    def files(self, pictures: Iterable[Picture]) -> dict[str, list[Picture]]:
        """Return the path of each file to write, with the pictures that belong in it."""
        taken = list(filter(self.takes, pictures))
        if "{stem}" not in self.path:
            return {self.path: taken}
        return {self.path.format(stem=picture.view.stem): [picture] for picture in taken}

    def write(self, path: Path, contents: ExportContents) -> None:
        importlib.import_module(self.module).write(path, contents)


def _has_millimetres(picture: Picture) -> bool:
    return any(crack.unit == "mm" for crack in picture.cracks)


def _is_on_earth(picture: Picture) -> bool:
    """Say whether the picture has a longitude and a latitude, from its georeferencing or its GPS tags."""
    return bool(picture.view.grid["on_earth"]) if picture.view.grid else picture.view.shot.latitude is not None


_NO_PLACE = "These have no GPS position or georeferencing, so they are not in cracks.geojson"
EXPORTS = {
    "xlsx": Export("Excel", "cracks.xlsx", "mmcrack.report.xlsx"),
    "dxf": Export("DXF", "dxf/{stem}.dxf", "mmcrack.report.dxf", _has_millimetres),
    "geojson": Export("GeoJSON", "cracks.geojson", "mmcrack.report.geojson", _is_on_earth, _NO_PLACE),
}
# This one is written whether it is asked for or not.
RASTER_LINES = Export("", "geojson/{stem}.geojson", "mmcrack.report.geojson", lambda picture: bool(picture.view.grid))


def chosen_exports(names: Iterable[str]) -> list[Export]:
    """Return the exports of those names. One that a later mmcrack has stored, and this one lacks, is passed over."""
    return [EXPORTS[name] for name in names if name in EXPORTS]


def export_outputs(names: Iterable[str]) -> list[str]:
    """Return the file or the folder that each of those exports makes at the top of the results folder."""
    return [export.path.partition("/")[0] for export in chosen_exports(names)]
