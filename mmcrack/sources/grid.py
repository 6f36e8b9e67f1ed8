"""A raster's georeferencing: from its pixels to places on the map, and to millimetres."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
import rasterio.warp
from rasterio.crs import CRS

from mmcrack.measure.scale import Scale


@dataclass(frozen=True)
class Grid:
    """The transform from a raster's pixels to its own coordinates, and the coordinate system of those."""

    transform: tuple[float, ...]  # the six numbers of an affine transform
    crs: CRS

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Grid":
        return cls(tuple(record["transform"]), CRS.from_wkt(record["crs"]))

    def as_record(self, centre: np.ndarray) -> dict[str, Any]:
        """Return plain values for the store, with the scale at the pixel `centre`."""
        return vars(self.scale(centre)) | dict(
            transform=self.transform, crs=self.crs.to_wkt(), on_earth=self.is_on_earth
        )

    @property
    def is_on_earth(self) -> bool:
        """Whether it gives longitudes and latitudes. A local grid, such as that of a facade, does not."""
        return bool(self.crs.is_projected or self.crs.is_geographic)

    @property
    def unit(self) -> str:
        return self.crs.units_factor[0]

    def to_own(self, pixels: np.ndarray) -> np.ndarray:
        """Convert (N, 2) pixels to the grid's own coordinates."""
        matrix = np.reshape(self.transform, (2, 3))
        return (pixels + 0.5) @ matrix[:, :2].T + matrix[:, 2]

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        """Convert (N, 2) pixels to longitude and latitude or, on a local grid, to its own coordinates."""
        return self._to_crs(pixels, "EPSG:4326")[:, :2] if self.is_on_earth else self.to_own(pixels)

    def from_map(self, places: np.ndarray) -> np.ndarray:
        """Convert (N, 2) longitudes and latitudes to pixels."""
        with rasterio.Env(PROJ_NETWORK="OFF"):
            own = np.transpose(rasterio.warp.transform("EPSG:4326", self.crs, *places.T))
        matrix = np.reshape(self.transform, (2, 3))
        return (own - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T - 0.5

    def scale(self, centre: np.ndarray) -> Scale:
        """Return the scale at the pixel `centre`.

        Ground distances are taken in Earth-centred metres, so that a projection's distortion does not affect them.
        """
        step = 100
        pixels = centre + np.array([[0, 0], [step, 0], [0, step]])
        metres = (
            self._to_crs(pixels, "EPSG:4978") if self.is_on_earth else self.to_own(pixels) * self.crs.units_factor[1]
        )
        axes = (metres[1:] - metres[0]) * 1000 / step
        homography = np.eye(3)
        homography[:2, :2] = np.linalg.cholesky(axes @ axes.T).T
        return Scale(homography, f"{np.linalg.det(homography) ** 0.5:.4g} mm per pixel, from the georeferencing")

    def _to_crs(self, pixels: np.ndarray, crs: str) -> np.ndarray:
        x, y = self.to_own(pixels).T
        with rasterio.Env(PROJ_NETWORK="OFF"):
            return np.transpose(rasterio.warp.transform(self.crs, crs, x, y, 0 * x))
