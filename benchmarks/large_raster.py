"""Check a crack of known place and length, which crosses window borders, in rasters in feet and in metres."""

import json

import cv2
import numpy as np
import rasterio.warp
from speed_field import OUT, command
from speed_inputs import RASTER_CRACK, RASTER_GRIDS, raster

length_mm = 2 * np.hypot(*np.diff(RASTER_CRACK, axis=0).T).sum()
line = np.vstack([RASTER_CRACK, RASTER_CRACK[::-1]]).astype(np.float32)
for side, (crs, origin, pixel) in RASTER_GRIDS.items():
    command("predict", raster(side))
    features = json.loads((OUT / f"geojson/{side}.geojson").read_text())["features"]
    crack = max(features, key=lambda feature: feature["properties"]["length_mm"])
    east, north = rasterio.warp.transform("EPSG:4326", crs, *np.concatenate(crack["geometry"]["coordinates"]).T)
    found = np.column_stack([np.subtract(east, origin[0]), np.subtract(origin[1], north)]) / pixel - 0.5
    # The two tips lie on the round ends, past the drawn centre line.
    off = np.abs([cv2.pointPolygonTest(line, point, True) for point in found.tolist()])[1:-1]
    error = crack["properties"]["length_mm"] / length_mm - 1
    print(f"{crs}: {len(features)} features; length {error:+.2%}; off by {off.mean():.2f} px, at most {off.max():.2f}")
