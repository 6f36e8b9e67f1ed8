"""A georeferenced raster, read window by window."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from mmcrack.errors import InputError
from mmcrack.images import to_bytes, white_level
from mmcrack.sources.grid import Grid

MAX_PIXELS = 10**11
CORE, MARGIN = 2048, 128
_CACHE_BYTES = 256 * 2**20  # GDAL's default is a share of the machine's memory


def is_georeferenced(path: Path) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with rasterio.open(path, driver="GTiff") as dataset:
                return dataset.crs is not None and not dataset.transform.is_identity
    except RasterioError:
        return False  # the picture reader will say what is wrong with it


@contextmanager
def open_raster(path: Path, white: float | None = None) -> Iterator["Raster"]:
    """`white` is the value that shows as white, if it is known. Finding it means reading the whole raster."""
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, PROJ_NETWORK="OFF"),
            rasterio.open(path, driver="GTiff") as dataset,
        ):
            yield Raster(dataset, white)
    except RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster: {error.__cause__ or error}") from error


class Raster:
    def __init__(self, dataset: rasterio.DatasetReader, white: float | None) -> None:
        self.dataset = dataset
        if dataset.width * dataset.height > MAX_PIXELS:
            raise InputError(f"{dataset.name} is over the limit of {MAX_PIXELS // 10**9} gigapixels. Split it first.")
        roles = dataset.colorinterp
        named = [
            roles.index(role) + 1 for role in (ColorInterp.red, ColorInterp.green, ColorInterp.blue) if role in roles
        ]
        self._bands = named if len(named) == 3 else [1, 2, 3] if dataset.count >= 3 else [1]
        self._palette = None
        if roles[0] == ColorInterp.palette:
            self._palette = np.array([colour[:3] for _, colour in sorted(dataset.colormap(1).items())], np.uint8)
        self._white = white or self._find_white()

    def windows(self) -> list[tuple[Window, Window]]:
        """Cores that tile the raster, each with the larger window that gives it context."""
        rows, columns = range(0, self.dataset.height, CORE), range(0, self.dataset.width, CORE)
        return [self.window_at(column, row) for row in rows for column in columns]

    def window_at(self, column: int, row: int) -> tuple[Window, Window]:
        whole = Window(0, 0, self.dataset.width, self.dataset.height)
        padded = Window(column - MARGIN, row - MARGIN, CORE + 2 * MARGIN, CORE + 2 * MARGIN)
        return Window(column, row, CORE, CORE).intersection(whole), padded.intersection(whole)

    def read(self, window: Window | None, shape: tuple[int, int] | None = None) -> np.ndarray:
        """RGB uint8, reduced to `shape` if that is given."""
        bands = self.dataset.read(self._bands, window=window, out_shape=shape, resampling=Resampling.nearest)
        if self._palette is not None:
            return self._palette[bands[0]]
        planes = [band if band.dtype == np.uint8 else to_bytes(band, self._white) for band in bands]
        return cv2.merge(planes * (3 // len(planes)))

    def read_box(
        self, left: int, top: int, width: int, height: int, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        return self.read(Window(left, top, width, height), shape)

    def valid(self, window: Window) -> np.ndarray:
        return self.dataset.dataset_mask(window=window) > 0

    def grid(self) -> dict[str, Any]:
        """Its georeferencing and the scale at its centre, as plain values."""
        centre = np.array([self.dataset.width, self.dataset.height]) / 2
        return Grid(self.dataset.transform[:6], self.dataset.crs).as_record(centre) | {"white": self._white}

    def _find_white(self) -> int:
        if self.dataset.dtypes[0] == "uint8":
            return 255
        # Every window, since a sample of them may hold nothing but no-data.
        blocks = (self.dataset.read(self._bands, window=core, masked=True).filled(0) for core, _ in self.windows())
        peak = max(float(block.max(initial=0, where=np.isfinite(block))) for block in blocks)
        return white_level(peak, np.dtype(self.dataset.dtypes[0]).kind == "f")


def within(core: Window, padded: Window) -> tuple[slice, slice]:
    """The core's place in an array of the padded window."""
    return Window(core.col_off - padded.col_off, core.row_off - padded.row_off, core.width, core.height).toslices()
