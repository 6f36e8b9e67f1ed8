"""Tracing a raster's mask window by window.

Only the skeleton of the whole mask is held in memory. It is traced at once, so a long crack is not split at windows.
"""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.windows import Window

from mmcrack.labels import CrackValue, binarize
from mmcrack.labels.checks import check_size_matches
from mmcrack.measure.sampling import Sampler, array_sampler
from mmcrack.measure.skeleton import Skeleton, skeletonize
from mmcrack.measure.trace import Trace
from mmcrack.measure.tracing import trace_skeleton
from mmcrack.sources.raster import CORE, Raster, open_dataset, within


def trace_raster(
    raster: Raster, mask: Path, confidence: Path | None, is_photo: bool = True, crack_value: CrackValue = None
) -> list[Trace]:
    """Trace the cracks in a raster's mask.

    `mask` and `confidence` are files of the raster's size. If `is_photo`, the widths are read on the raster.
    """
    with open_dataset(mask) as masks, rasterio.open(confidence) if confidence else nullcontext() as levels:
        check_size_matches("The raster", raster.dataset.shape[::-1], mask.name, masks.shape[::-1])

        def read_mask(window: Window) -> np.ndarray:
            bands = masks.read([1, 2, 3] if masks.count >= 3 else [1], window=window, masked=True).filled(0)
            pixels = bands[0] if len(bands) == 1 else np.dstack(list(bands))
            if crack_value is None and not pixels.any():
                return np.zeros(pixels.shape[:2], bool)
            return pixels > 0 if confidence else binarize(pixels, str(mask), crack_value)  # a model's needs no check

        def read_grey(window: Window) -> np.ndarray:
            return cv2.cvtColor(raster.read(window), cv2.COLOR_RGB2GRAY)

        parts = []
        for core, padded in raster.windows():
            if (marked := read_mask(padded))[within(core, padded)].any():
                part = skeletonize(marked, levels.read(1, window=padded) if levels else None, within(core, padded))
                origin = [padded.col_off, padded.row_off]
                parts.append((part.xy + origin, part.radius, part.anchors + origin, part.areas, part.confidences))
        if not any(len(part[0]) for part in parts):
            return []
        skeleton = Skeleton(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
        return trace_skeleton(skeleton, _sampler(raster, read_mask), _sampler(raster, read_grey) if is_photo else None)


def _sampler(raster: Raster, read: Callable[[Window], np.ndarray]) -> Sampler:
    """Return a `Sampler` of the whole raster that reads one window at a time with `read`."""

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
