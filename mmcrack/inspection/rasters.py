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
from mmcrack.inspection.views import RunContext, TracedView
from mmcrack.labels import CrackValue
from mmcrack.sources.discovery import Input
from mmcrack.sources.raster import Raster, open_raster, within

OVERVIEW_PX = 3000


def inspect_raster(item: Input, context: RunContext, predictor: Predictor) -> tuple[InputRecord, list[TracedView]]:
    """Find and measure the cracks window by window, and write the mask as a GeoTIFF."""
    folder, source = context.store.folder, Path(item.source)
    with open_raster(source) as raster, tempfile.TemporaryDirectory(dir=folder / PRIVATE_FOLDER) as scratch:
        view, overview = _new_view(item, source, raster, context)
        view.files["mask"] = f"masks/{item.stem}.tif"
        mask, confidence = folder / view.files["mask"], None
        if context.has_repainted_mask(view):
            view.mask_origin, view.mask_digest = "repainted", file_digest(mask)
            view.surface_px = _count_valid_pixels(raster)
        else:
            confidence = Path(scratch, "confidence.tif")
            with atomic_path(mask) as partial:
                _write_mask(view, raster, predictor, context, partial, confidence)
                view.mask_digest = file_digest(partial)
                context.store.note_written([view.files["mask"]], view.mask_digest)
        found = context.assign_ids(view, trace_raster(raster, mask, confidence))
    return _finish_view(found, overview, context)


def inspect_raster_mask(
    item: Input, context: RunContext, photo: Input | None, crack_value: CrackValue
) -> tuple[InputRecord, list[TracedView]]:
    """Measure a mask that is a raster, or whose photograph is one."""
    mask, source = Path(item.source), Path((photo or item).source)
    with open_raster(source) as raster:
        view, overview = _new_view(item, source, raster, context)
        context.note_supplied(view, mask, photo is not None)
        view.surface_px = _count_valid_pixels(raster) if photo else view.surface_px
        found = context.assign_ids(view, trace_raster(raster, mask, None, photo is not None, crack_value))
    return _finish_view(found, overview, context)


def _new_view(item: Input, source: Path, raster: Raster, context: RunContext) -> tuple[View, np.ndarray]:
    """Return the raster's view, and the reduced picture (the overview) that represents it in the results folder."""
    shape = raster.dataset.shape
    overview = raster.read(None, shrunk_size(shape, OVERVIEW_PX)[::-1])
    view = context.new_view(item.name, item.stem, digest_of(overview, shape), shape)
    view.grid = raster.grid() | {"source": str(source.resolve())}
    return view, overview


def _count_valid_pixels(raster: Raster) -> int:
    """Count the raster's pixels that hold data."""
    return sum(int(np.count_nonzero(raster.valid(core))) for core, _ in raster.windows())


def _finish_view(found: TracedView, overview: np.ndarray, context: RunContext) -> tuple[InputRecord, list[TracedView]]:
    """Write the overview, pass it to `on_view`, and return the input's record and its one view."""
    view = found[0]
    view.files["picture"] = context.write(f"pictures/{view.stem}.jpg", encode_image(overview, ".jpg"))
    context.on_view(*found, overview)
    return InputRecord(view.input, "raster"), [found]


def _write_mask(
    view: View, raster: Raster, predictor: Predictor, context: RunContext, mask: Path, confidence: Path
) -> None:
    """Predict each window, and write the mask and the confidences as GeoTIFFs. Also set `view.surface_px`."""
    profile = {key: raster.dataset.profile[key] for key in ("width", "height", "transform")} | dict(crs=raster.crs)
    profile |= dict(driver="GTiff", count=1, dtype="uint8", compress="deflate", zlevel=2, bigtiff="if_safer")
    profile |= dict(tiled=True, blockxsize=512, blockysize=512)
    view.surface_px = 0
    with (
        rasterio.open(mask, "w", **profile) as masks,
        rasterio.open(confidence, "w", sparse_ok=True, **profile) as levels,
    ):
        for core, padded in tqdm(raster.windows(), view.input, leave=False, unit="window", disable=None):
            if context.scheduler.stop.is_set():
                raise Stopped("Stopped by the user.")
            valid, inner = raster.valid(padded), within(core, padded)
            if valid[inner].any():
                view.surface_px += int(np.count_nonzero(valid[inner]))
                level = predictor.predict(raster.read(padded), valid).confidence[inner]
                if level.any():
                    masks.write((level > 0) * np.uint8(255), 1, window=core)
                    levels.write(level, 1, window=core)
