"""The outputs for one georeferenced raster: a GeoTIFF mask, GeoJSON, and an overview."""

import threading
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.windows import Window
from tqdm import tqdm

from mmcrack.errors import InputError
from mmcrack.files import atomic_path
from mmcrack.images import shrunk_size
from mmcrack.inference.predictor import Predictor
from mmcrack.inference.raster import Raster, open_raster, within
from mmcrack.report.geojson import write_geojson
from mmcrack.report.overlays import draw_overlay
from mmcrack.report.records import Record, crack_row, totals
from mmcrack.survey.inputs import Input
from mmcrack.survey.pictures import PREVIEW_PX, write_jpeg
from mmcrack.survey.raster_cracks import measure_raster
from mmcrack.survey.settings import Settings

_BORDER = np.ones((9, 9), np.uint8)  # resampling darkens the few pixels beside no-data


def raster_record(item: Input, predictor: Predictor, settings: Settings, stop: threading.Event) -> Record:
    files = dict(
        mask=f"masks/{item.stem}.tif",
        geojson=f"geojson/{item.stem}.geojson",
        photo=f"previews/{item.stem}.photo.jpg",
        overlay=f"overlays/{item.stem}.jpg",
        preview=f"overlays/{item.stem}.jpg",
    )
    with open_raster(Path(item.source)) as raster:
        scale, (height, width) = raster.scale(), raster.dataset.shape
        marked, surface = _write_mask(raster, predictor, settings.out / files["mask"], stop)
        with rasterio.open(settings.out / files["mask"]) as masks:
            cracks = measure_raster(raster, masks, marked, scale)
        rows = [crack_row(crack, settings.width_classes) for crack in cracks]
        write_geojson(settings.out / files["geojson"], cracks, rows, lambda xy: raster.to_crs(xy, "EPSG:4326")[:, :2])
        zoom = min(PREVIEW_PX / max(height, width), 1)
        overview = raster.read(None, shrunk_size((height, width), PREVIEW_PX)[::-1])
    write_jpeg(settings.out / files["photo"], overview)
    write_jpeg(settings.out / files["overlay"], draw_overlay(overview, cracks, settings.classes(scale), zoom=zoom))
    message = "Its own scale was used, not the one given." if settings.mm_per_px or settings.marker_mm else ""
    return Record(
        item.name,
        "raster",
        "ok",
        message,
        width,
        height,
        scale.description,
        totals(cracks, surface, True),
        rows,
        files,
    )


def _write_mask(
    raster: Raster, predictor: Predictor, path: Path, stop: threading.Event
) -> tuple[list[tuple[Window, Window]], int]:
    """Returns the windows in which something is marked, and how many pixels hold data."""
    profile = {key: raster.dataset.profile[key] for key in ("width", "height", "crs", "transform")}
    profile |= dict(
        driver="GTiff", count=1, dtype="uint8", tiled=True, compress="deflate", zlevel=2, bigtiff="if_safer"
    )
    marked, surface = [], 0
    with (
        atomic_path(path) as partial,
        rasterio.open(partial, "w", blockxsize=512, blockysize=512, **profile) as masks,
    ):
        for core, padded in tqdm(raster.windows(), path.stem, leave=False, unit="window", disable=None):
            if stop.is_set():
                raise InputError("Stopped by the user.")
            valid, inner = raster.valid(padded), within(core, padded)
            if not valid[inner].any():
                continue
            surface += int(np.count_nonzero(valid[inner]))
            mask = _predict(predictor, raster.read(padded), valid)[inner]
            masks.write(mask * np.uint8(255), 1, window=core)
            if mask.any():
                marked.append((core, padded))
    return marked, surface


def _predict(predictor: Predictor, image: np.ndarray, valid: np.ndarray) -> np.ndarray:
    if valid.all():
        return predictor.predict(image).mask
    # Single black pixels deep in a crack match a no-data value of 0, and are still crack.
    missing = (~valid).view(np.uint8)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(missing)
    missing &= (boxes[:, cv2.CC_STAT_AREA] > 64)[pieces]
    near_missing = cv2.dilate(missing, _BORDER).view(bool)
    image[near_missing] = cv2.mean(image, valid.view(np.uint8))[:3]
    return predictor.predict(image).mask & ~near_missing
