"""A georeferenced raster, read window by window."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import CRSError, NodataShadowWarning, NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from mmcrack.errors import InputError
from mmcrack.pixel_values import count_above_whites, to_bytes, white_level
from mmcrack.sources.grid import Grid

MAX_PIXELS = 10**11
CORE, MARGIN = 2048, 128
_DRIVERS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".jp2": "JP2OpenJPEG", ".bmp": "BMP", ".webp": "WEBP"}
_CACHE_BYTES = 256 * 2**20  # GDAL's default is a share of the machine's memory


def check_georeferencing(path: Path) -> tuple[bool, str]:
    """Say whether a file is a raster with a usable grid. If it has a grid that cannot be used, also say why."""
    try:
        with open_dataset(path) as dataset:
            crs, transform = _crs_of(dataset), dataset.transform
    except (RasterioError, CRSError):
        return False, ""  # the picture reader will say what is wrong with it
    if transform.is_identity:
        return False, ""
    if crs is None:
        return False, "Its grid names no coordinate system, and so no unit. It is read as a photograph."
    if crs.to_epsg() == 32630 and abs(transform.c) + abs(transform.f) < 1e4:  # far off the coast, and outside the zone
        return False, "Its grid is the one that OpenDroneMap writes when it has no GPS. It is read as a photograph."
    return True, ""


def open_dataset(path: Path) -> rasterio.DatasetReader:
    """Open a raster file with rasterio.

    The driver is named, since some of GDAL's other drivers would follow addresses in the file.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return rasterio.open(path, driver=_DRIVERS.get(path.suffix.lower(), "GTiff"))


def _crs_of(dataset: rasterio.DatasetReader) -> CRS | None:
    """Return the coordinate system, from the dataset or else from the `.prj` file beside it.

    GDAL reads a picture's world file, but not the `.prj` file that goes with it.
    """
    beside = [path for suffix in (".prj", ".PRJ") if (path := Path(dataset.name).with_suffix(suffix)).is_file()]
    return dataset.crs or (CRS.from_wkt(beside[0].read_text("utf-8-sig", "replace"), True) if beside else None)


@contextmanager
def open_raster(path: Path, white: float | None = None) -> Iterator["Raster"]:
    """Open a raster for the block, and turn rasterio's errors into an `InputError`.

    `white` is the value that shows as white. Give it if it is known, since finding it means reading the whole raster.
    """
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, PROJ_NETWORK="OFF"),
            open_dataset(path) as dataset,
        ):
            yield Raster(dataset, white)
    except RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster: {error.__cause__ or error}") from error


class Raster:
    """An open raster, which is read as RGB whatever its bands and bit depth.

    It is divided into square windows called cores. A core with a margin round it, for context, is a padded window.
    """

    def __init__(self, dataset: rasterio.DatasetReader, white: float | None) -> None:
        self.dataset, self.crs = dataset, _crs_of(dataset)
        if dataset.width * dataset.height > MAX_PIXELS:
            raise InputError(f"{dataset.name} is over the limit of {MAX_PIXELS // 10**9} gigapixels. Split it first.")
        roles = dataset.colorinterp
        named = [
            roles.index(role) + 1 for role in (ColorInterp.red, ColorInterp.green, ColorInterp.blue) if role in roles
        ]
        self._alpha = [index for index, role in enumerate(roles, start=1) if role == ColorInterp.alpha]
        others = [index for index in dataset.indexes if index not in self._alpha] or [1]
        self._bands = named if len(named) == 3 else others[:3] if len(others) >= 3 else others[:1]
        self._palette = None
        if roles[0] == ColorInterp.palette:
            self._palette = np.array([colour[:3] for _, colour in sorted(dataset.colormap(1).items())], np.uint8)
        self._white = white or self._find_white()

    def windows(self) -> list[tuple[Window, Window]]:
        """Return the cores that tile the raster, each with its padded window."""
        rows, columns = range(0, self.dataset.height, CORE), range(0, self.dataset.width, CORE)
        return [self.window_at(column, row) for row in rows for column in columns]

    def window_at(self, column: int, row: int) -> tuple[Window, Window]:
        """Return the core that starts at this pixel, and its padded window. Both are clipped to the raster."""
        whole = Window(0, 0, self.dataset.width, self.dataset.height)
        padded = Window(column - MARGIN, row - MARGIN, CORE + 2 * MARGIN, CORE + 2 * MARGIN)
        return Window(column, row, CORE, CORE).intersection(whole), padded.intersection(whole)

    def read(self, window: Window | None, shape: tuple[int, int] | None = None) -> np.ndarray:
        """Read a window, or with None the whole raster, as RGB uint8. It is reduced to `shape` if that is given."""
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
        """Return the mask of the window's pixels that hold data.

        GDAL's own mask is not enough: it uses either the no-data value or the alpha band, but not both.
        """
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NodataShadowWarning)
            valid = self.dataset.read_masks(self._bands, window=window).any(axis=0)
        if self.dataset.dtypes[0].startswith("float"):
            valid &= np.isfinite(self.dataset.read(self._bands[0], window=window))
        return valid & (self.dataset.read(self._alpha[0], window=window) > 0) if self._alpha else valid

    def grid(self) -> dict[str, Any]:
        """Return the georeferencing, the scale at the centre and the white level, as plain values."""
        centre = np.array([self.dataset.width, self.dataset.height]) / 2
        return Grid(self.dataset.transform[:6], self.crs).as_record(centre) | {"white": self._white}

    def _find_white(self) -> int:
        """Find the pixel value that should show as white."""
        if self.dataset.dtypes[0] == "uint8":
            return 255
        # Every window, since a sample of them may hold nothing but no-data.
        blocks = (self.dataset.read(self._bands, window=core)[:, self.valid(core)] for core, _ in self.windows())
        return white_level(np.sum([count_above_whites(block) for block in blocks], axis=0))


def within(core: Window, padded: Window) -> tuple[slice, slice]:
    """Return the slices that cut the core out of an array of the padded window."""
    return Window(core.col_off - padded.col_off, core.row_off - padded.row_off, core.width, core.height).toslices()
