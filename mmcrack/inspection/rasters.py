"""A georeferenced raster as an input of a run."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import rasterio
from tqdm import tqdm

from mmcrack.errors import Stopped
from mmcrack.files import PRIVATE_FOLDER, atomic_path, file_digest
from mmcrack.images import encode_image, shrunk_size
from mmcrack.inference.predictor import Predictor
from mmcrack.inspection.raster_tracing import trace_raster
from mmcrack.inspection.records import InputRecord, View, digest_of
from mmcrack.inspection.views import Found, Workshop
from mmcrack.sources.discovery import Input
from mmcrack.sources.raster import Raster, open_raster, within

OVERVIEW_PX = 3000
_BORDER = np.ones((9, 9), np.uint8)  # resampling darkens the few pixels beside no-data


def inspect_raster(item: Input, shop: Workshop, predictor: Predictor) -> tuple[InputRecord, list[Found]]:
    """Find and measure the cracks window by window, and write the mask as a GeoTIFF."""
    folder, source = shop.store.folder, Path(item.source)
    with open_raster(source) as raster, tempfile.TemporaryDirectory(dir=folder / PRIVATE_FOLDER) as scratch:
        shape = raster.dataset.shape
        overview = raster.read(None, shrunk_size(shape, OVERVIEW_PX)[::-1])
        view = shop.new_view(item.name, item.stem, digest_of(overview, shape), shape)
        view.grid = raster.grid() | {"source": str(source.resolve())}
        view.files["mask"] = f"masks/{item.stem}.tif"
        mask, confidence = folder / view.files["mask"], None
        if shop.has_repainted_mask(view):
            view.mask_origin, view.mask_digest = "repainted", file_digest(mask)
            view.surface_px = sum(int(np.count_nonzero(raster.valid(core))) for core, _ in raster.windows())
        else:
            confidence = Path(scratch, "confidence.tif")
            with atomic_path(mask) as partial:
                _write_mask(view, raster, predictor, shop, partial, confidence)
                view.mask_digest = file_digest(partial)
                shop.store.note_written([view.files["mask"]], view.mask_digest)
        found = shop.identified(view, trace_raster(raster, mask, confidence))
    view.files["picture"] = shop.write(f"pictures/{item.stem}.jpg", encode_image(overview, ".jpg"))
    shop.on_view(*found, overview)
    return InputRecord(item.name, "raster"), [found]


def _write_mask(view: View, raster: Raster, predictor: Predictor, shop: Workshop, mask: Path, confidence: Path) -> None:
    """Write the two GeoTIFFs, and count in the view how many pixels hold data."""
    profile = {key: raster.dataset.profile[key] for key in ("width", "height", "crs", "transform")}
    profile |= dict(driver="GTiff", count=1, dtype="uint8", compress="deflate", zlevel=2, bigtiff="if_safer")
    profile |= dict(tiled=True, blockxsize=512, blockysize=512)
    view.surface_px = 0
    with (
        rasterio.open(mask, "w", **profile) as masks,
        rasterio.open(confidence, "w", sparse_ok=True, **profile) as levels,
    ):
        for core, padded in tqdm(raster.windows(), view.input, leave=False, unit="window", disable=None):
            if shop.scheduler.stop.is_set():
                raise Stopped("Stopped by the user.")
            valid, inner = raster.valid(padded), within(core, padded)
            if valid[inner].any():
                view.surface_px += int(np.count_nonzero(valid[inner]))
                level = _predict(predictor, raster.read(padded), valid)[inner]
                if level.any():
                    masks.write((level > 0) * np.uint8(255), 1, window=core)
                    levels.write(level, 1, window=core)


def _predict(predictor: Predictor, image: np.ndarray, valid: np.ndarray) -> np.ndarray:
    if valid.all():
        return predictor.predict(image).confidence
    # Single black pixels deep in a crack match a no-data value of 0, and are still crack.
    missing = (~valid).view(np.uint8)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(missing)
    missing &= (boxes[:, cv2.CC_STAT_AREA] > 64)[pieces]
    near_missing = cv2.dilate(missing, _BORDER).view(bool)
    image[near_missing] = cv2.mean(image, valid.view(np.uint8))[:3]
    return predictor.predict(image).confidence * ~near_missing
