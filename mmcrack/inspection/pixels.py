"""Reading any part of a view at full resolution."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.images import read_image
from mmcrack.inspection.records import View

if TYPE_CHECKING:
    from mmcrack.sources.raster import Raster

Box = tuple[int, int, int, int]  # left, top, width, height
# Takes a box that lies inside the view, and the (width, height) to resize it to. Returns RGB.
Reader = Callable[[Box, tuple[int, int]], np.ndarray]


@contextlib.contextmanager
def open_pixels(folder: Path, view: View, image: np.ndarray | None = None) -> Iterator[Reader]:
    """Give a `Reader` of the view's pixels for use in the block.

    A raster is read from its source file, if that can still be found. Everything else is read from the bare picture in
    the results folder. `image` is that bare picture, if it has been read already.
    """
    with contextlib.ExitStack() as stack:
        if view.grid and (raster := _open_source(view, stack)):
            yield lambda box, size: raster.read_box(*box, size[::-1])
        else:
            bare = read_image(folder / view.files["picture"]) if image is None else image
            yield lambda box, size: _cut(bare, bare.shape[1] / view.width, box, size)


def _open_source(view: View, stack: contextlib.ExitStack) -> "Raster | None":
    """Open the source file of a raster's view. Return None if it is missing or unreadable, or its grid has changed."""
    from mmcrack.sources.raster import open_raster

    grid = view.grid or {}
    with contextlib.suppress(InputError):
        # The store may have come from someone else, and GDAL would follow a path that is an address.
        if Path(grid["source"]).is_file():
            raster = stack.enter_context(open_raster(Path(grid["source"]), grid["white"]))
            if raster.dataset.shape == (view.height, view.width) and raster.dataset.transform[:6] == tuple(
                grid["transform"]
            ):
                return raster
    return None


def _cut(image: np.ndarray, zoom: float, box: Box, size: tuple[int, int]) -> np.ndarray:
    """Cut the box out of `image` and resize it. `zoom` is the size of `image` divided by the view's."""
    left, top, width, height = (int(value * zoom) for value in box)
    part = image[min(top, len(image) - 1) :, left:][: max(height, 1), : max(width, 1)]
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA if size[0] < part.shape[1] else cv2.INTER_LINEAR)


def box_around(places: np.ndarray, margin: float, view: View) -> Box | None:
    """Return the box round (N, 2) places, with a margin and clipped to the view, or None if it is outside the view."""
    size = np.array([view.width, view.height])
    low = np.floor(places.min(axis=0) - margin).clip(0, size).astype(int)
    high = np.ceil(places.max(axis=0) + margin + 1).clip(0, size).astype(int)
    (left, top), (width, height) = map(int, low), map(int, high - low)
    return (left, top, width, height) if width > 0 and height > 0 else None
