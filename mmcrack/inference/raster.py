"""A georeferenced raster, read window by window."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import rasterio
import rasterio.warp
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from mmcrack.errors import InputError
from mmcrack.images import to_bytes, white_level
from mmcrack.measure.scale import Scale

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
def open_raster(path: Path) -> Iterator["Raster"]:
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, PROJ_NETWORK="OFF"),
            rasterio.open(path, driver="GTiff") as dataset,
        ):
            yield Raster(dataset)
    except RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster: {error.__cause__ or error}") from error


class Raster:
    def __init__(self, dataset: rasterio.DatasetReader) -> None:
        self.dataset = dataset
        if dataset.width * dataset.height > MAX_PIXELS:
            raise InputError(f"{dataset.name} is over the limit of {MAX_PIXELS // 10**9} gigapixels. Split it first.")
        if not (dataset.crs.is_projected or dataset.crs.is_geographic):
            raise InputError(f"{dataset.name} is on a local grid with no place on Earth. Give it a map projection.")
        roles = dataset.colorinterp
        named = [
            roles.index(role) + 1 for role in (ColorInterp.red, ColorInterp.green, ColorInterp.blue) if role in roles
        ]
        self._bands = named if len(named) == 3 else [1, 2, 3] if dataset.count >= 3 else [1]
        self._palette = None
        if roles[0] == ColorInterp.palette:
            self._palette = np.array([colour[:3] for _, colour in sorted(dataset.colormap(1).items())], np.uint8)
        self._white = self._find_white()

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

    def valid(self, window: Window) -> np.ndarray:
        return self.dataset.dataset_mask(window=window) > 0

    def to_crs(self, points: np.ndarray, crs: str) -> np.ndarray:
        """(N, 2) pixels to (N, 3) coordinates, at height 0."""
        a, b, c, d, e, f = self.dataset.transform[:6]
        x, y = points.T + 0.5
        return np.transpose(rasterio.warp.transform(self.dataset.crs, crs, a * x + b * y + c, d * x + e * y + f, 0 * x))

    def scale(self) -> Scale:
        """Ground distances at the centre, taken in Earth-centred metres so that the grid's own unit is no matter."""
        centre, step = np.array([self.dataset.width, self.dataset.height]) / 2, 100
        origin, *moved = self.to_crs(centre + np.array([[0, 0], [step, 0], [0, step]]), "EPSG:4978")
        axes = (np.array(moved) - origin) * 1000 / step
        homography = np.eye(3)
        homography[:2, :2] = np.linalg.cholesky(axes @ axes.T).T
        return Scale(homography, f"{np.linalg.det(homography) ** 0.5:.4g} mm per pixel, from the georeferencing")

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
