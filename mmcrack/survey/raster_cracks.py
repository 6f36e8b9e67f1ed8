"""Measuring a raster's mask window by window. Only the skeleton is held whole, so a long crack stays one."""

from collections.abc import Callable

import cv2
import numpy as np
import rasterio
from rasterio.windows import Window

from mmcrack.inference.raster import CORE, Raster, within
from mmcrack.measure.cracks import Crack, measure_skeleton
from mmcrack.measure.sampling import Sampler, array_sampler
from mmcrack.measure.scale import Scale
from mmcrack.measure.skeleton import Skeleton, skeletonize


def measure_raster(
    raster: Raster, masks: rasterio.DatasetReader, marked: list[tuple[Window, Window]], scale: Scale
) -> list[Crack]:
    """`marked` holds the windows of `raster.windows()` in whose cores the mask is not empty."""

    def read_mask(window: Window) -> np.ndarray:
        return masks.read(1, window=window) > 0

    def read_grey(window: Window) -> np.ndarray:
        return cv2.cvtColor(raster.read(window), cv2.COLOR_RGB2GRAY)

    parts = []
    for core, padded in marked:
        part, origin = skeletonize(read_mask(padded), within(core, padded)), [padded.col_off, padded.row_off]
        parts.append((part.xy + origin, part.radius, part.anchors + origin, part.areas))
    if not any(len(part[0]) for part in parts):
        return []
    skeleton = Skeleton(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
    return measure_skeleton(skeleton, _sampler(raster, read_mask), _sampler(raster, read_grey), scale)


def _sampler(raster: Raster, read: Callable[[Window], np.ndarray]) -> Sampler:
    def sample(origins: np.ndarray, vectors: np.ndarray, multiples: np.ndarray) -> np.ndarray:
        values = np.empty((len(origins), len(multiples)), np.uint8)
        cells = origins.clip(0, [raster.dataset.width - 1, raster.dataset.height - 1]).astype(np.int64) // CORE
        keys = (cells[:, 1] << 32) + cells[:, 0]
        order = np.argsort(keys)
        for rows in filter(len, np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)):
            _, padded = raster.window_at(*(cells[rows[0]] * CORE).tolist())
            local = origins[rows] - [padded.col_off, padded.row_off]
            values[rows] = array_sampler(read(padded))(local, vectors[rows], multiples)
        return values

    return sample
