"""Centre lines as GeoJSON (RFC 7946)."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from mmcrack.files import write_text
from mmcrack.measure import Crack

_DECIMALS = 10  # a hundredth of a millimetre


def write_geojson(
    path: Path, cracks: Sequence[Crack], rows: Sequence[dict], to_lon_lat: Callable[[np.ndarray], np.ndarray]
) -> None:
    """One feature a crack, with its row as its properties."""
    lines = [line for crack in cracks for line in crack.centerline]
    points = to_lon_lat(np.concatenate(lines)).round(_DECIMALS) if lines else np.empty((0, 2))
    placed = iter(np.split(points, np.cumsum([len(line) for line in lines], dtype=int)))
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "MultiLineString",
                "coordinates": [next(placed).tolist() for _ in crack.centerline],
            },
            "properties": row,
        }
        for crack, row in zip(cracks, rows, strict=True)
    ]
    write_text(path, json.dumps({"type": "FeatureCollection", "features": features}))
