"""A georeferenced raster as an input of a run."""

import tempfile
from pathlib import Path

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
from mmcrack.labels import CrackValue
from mmcrack.sources.discovery import Input
from mmcrack.sources.raster import Raster, open_raster, within

OVERVIEW_PX = 3000


def inspect_raster(item: Input, shop: Workshop, predictor: Predictor) -> tuple[InputRecord, list[Found]]:
    """Find and measure the cracks window by window, and write the mask as a GeoTIFF."""
    folder, source = shop.store.folder, Path(item.source)
    with open_raster(source) as raster, tempfile.TemporaryDirectory(dir=folder / PRIVATE_FOLDER) as scratch:
        view, overview = _new_view(item, source, raster, shop)
        view.files["mask"] = f"masks/{item.stem}.tif"
        mask, confidence = folder / view.files["mask"], None
        if shop.has_repainted_mask(view):
            view.mask_origin, view.mask_digest = "repainted", file_digest(mask)
            view.surface_px = _surface(raster)
        else:
            confidence = Path(scratch, "confidence.tif")
            with atomic_path(mask) as partial:
                _write_mask(view, raster, predictor, shop, partial, confidence)
                view.mask_digest = file_digest(partial)
                shop.store.note_written([view.files["mask"]], view.mask_digest)
        found = shop.identified(view, trace_raster(raster, mask, confidence))
    return _finished(found, overview, shop)


def inspect_raster_mask(
    item: Input, shop: Workshop, photo: Input | None, crack_value: CrackValue
) -> tuple[InputRecord, list[Found]]:
    """Measure a mask that is a raster, or whose photograph is one."""
    mask, source = Path(item.source), Path((photo or item).source)
    with open_raster(source) as raster:
        view, overview = _new_view(item, source, raster, shop)
        shop.note_supplied(view, mask, photo is not None)
        view.surface_px = _surface(raster) if photo else view.surface_px
        found = shop.identified(view, trace_raster(raster, mask, None, photo is not None, crack_value))
    return _finished(found, overview, shop)


def _new_view(item: Input, source: Path, raster: Raster, shop: Workshop) -> tuple[View, np.ndarray]:
    """The view, and the overview that stands for the raster in the results folder."""
    shape = raster.dataset.shape
    overview = raster.read(None, shrunk_size(shape, OVERVIEW_PX)[::-1])
    view = shop.new_view(item.name, item.stem, digest_of(overview, shape), shape)
    view.grid = raster.grid() | {"source": str(source.resolve())}
    return view, overview


def _surface(raster: Raster) -> int:
    return sum(int(np.count_nonzero(raster.valid(core))) for core, _ in raster.windows())


def _finished(found: Found, overview: np.ndarray, shop: Workshop) -> tuple[InputRecord, list[Found]]:
    view = found[0]
    view.files["picture"] = shop.write(f"pictures/{view.stem}.jpg", encode_image(overview, ".jpg"))
    shop.on_view(*found, overview)
    return InputRecord(view.input, "raster"), [found]


def _write_mask(view: View, raster: Raster, predictor: Predictor, shop: Workshop, mask: Path, confidence: Path) -> None:
    """Write the two GeoTIFFs, and count in the view how many pixels hold data."""
    profile = {key: raster.dataset.profile[key] for key in ("width", "height", "transform")} | dict(crs=raster.crs)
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
                level = predictor.predict(raster.read(padded), valid).confidence[inner]
                if level.any():
                    masks.write((level > 0) * np.uint8(255), 1, window=core)
                    levels.write(level, 1, window=core)
