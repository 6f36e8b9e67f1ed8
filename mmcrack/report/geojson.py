"""Cracks as GeoJSON (RFC 7946): centre lines for a raster, and points for a photograph with GPS."""

import json
from pathlib import Path

import numpy as np

from mmcrack.files import write_text
from mmcrack.inspection.pictures import Picture
from mmcrack.report.exports import ExportContents
from mmcrack.report.tables import crack_row

_DECIMALS = 10  # of a degree: about a hundredth of a millimetre


def write(path: Path, contents: ExportContents) -> None:
    """Write one feature for each crack, with its row of `cracks.csv` as its properties."""
    has_classes, review = bool(contents.findings.options.width_classes), contents.summary["review"]
    features = [
        {"type": "Feature", "geometry": geometry, "properties": crack_row(picture, finding, has_classes)}
        for picture in contents.pictures
        for finding, geometry in zip(picture.findings, _geometries(picture), strict=True)
    ]
    write_text(path, json.dumps({"type": "FeatureCollection", "review": review, "features": features}))


def _geometries(picture: Picture) -> list[dict]:
    """Return a GeoJSON geometry for each of the picture's cracks."""
    view = picture.view
    if not view.grid:  # the camera's place, which is all that is known
        return [{"type": "Point", "coordinates": [view.shot.longitude, view.shot.latitude]}] * len(picture.findings)
    from mmcrack.sources.grid import Grid

    # All the lines are converted in one call, and then handed back to their cracks in the same order.
    lines = [line for crack in picture.cracks for line in crack.centerline]
    points = Grid.from_record(view.grid).to_map(np.concatenate(lines)).round(_DECIMALS) if lines else np.empty((0, 2))
    placed = iter(np.split(points, np.cumsum([len(line) for line in lines], dtype=int)))
    return [
        {"type": "MultiLineString", "coordinates": [next(placed).tolist() for _ in crack.trace.lines]}
        for crack in picture.cracks
    ]
