"""One picture's cracks as a DXF drawing, with a layer for each width class."""

from collections.abc import Callable
from pathlib import Path

import ezdxf
import numpy as np
from ezdxf import units, zoom

from mmcrack.files import atomic_path
from mmcrack.inspection.pictures import Picture
from mmcrack.measure.trace import runs
from mmcrack.report.exports import ExportContents

_NUMBERS = "crack numbers"
_UNITS = {"metre": units.M, "foot": units.FT, "US survey foot": units.FT}


def write(path: Path, contents: ExportContents) -> None:
    """Write the picture's cracks that have a scale as a DXF drawing.

    A raster keeps its own grid. Any other picture is drawn in millimetres, as seen from straight ahead, with y upwards.
    """
    [picture] = contents.pictures
    classes = picture.classes
    place, unit = _drawing_coordinates(picture)
    drawing = ezdxf.new("R2010", units=unit)  # type: ignore[attr-defined]
    for name, colour in zip(classes.names, classes.colours, strict=True):
        drawing.layers.add(name).rgb = tuple(colour)  # type: ignore[assignment]
    drawing.layers.add(_NUMBERS)
    for name, value in contents.summary["review"].items():
        text = ", ".join(value) if isinstance(value, list) else str(value)
        drawing.header.custom_vars.append(name, " ".join(text.split()))
    space = drawing.modelspace()
    scaled = [finding for finding in picture.findings if finding.crack.unit == "mm"]
    extent = np.ptp(np.concatenate([place(finding.crack.trace.points[:, :2]) for finding in scaled]), axis=0).max()
    for finding in scaled:
        crack = finding.crack
        for index, points in runs(crack.trace, classes.index(crack.stretch_widths)):
            space.add_lwpolyline(place(points[:, :2]).tolist(), dxfattribs={"layer": classes.names[index]})
        label = f"{crack.number}: {crack.width_max:.2f} mm {finding.edit.review}".strip()
        [widest] = place(np.array([[crack.widest_x, crack.widest_y]])).tolist()
        space.add_text(label, height=extent / 80 or 1, dxfattribs={"layer": _NUMBERS, "insert": widest})
    zoom.extents(space)
    with atomic_path(path) as partial:
        drawing.saveas(partial)


def _drawing_coordinates(picture: Picture) -> tuple[Callable[[np.ndarray], np.ndarray], int]:
    """Return the function from pixels to the drawing's coordinates, and the unit of those coordinates."""
    scale, record = picture.scale, picture.view.grid
    assert scale is not None
    if record:
        from mmcrack.sources.grid import Grid

        grid = Grid.from_record(record)
        # The grid is not used if its unit is not a length, or if the user has given another scale.
        if grid.unit in _UNITS and scale.description == record["description"]:
            return grid.to_own, _UNITS[grid.unit]
    return lambda pixels: scale.to_mm(pixels) * [1, -1], units.MM
