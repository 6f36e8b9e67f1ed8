"""Generated inputs for the timings. Each is made once."""

from pathlib import Path

import av
import cv2
import numpy as np
import rasterio
from rasterio.windows import Window

from mmcrack.images import write_image
from mmcrack.synthetic.canvas import Canvas
from mmcrack.synthetic.cracks import crack_path, paint_crack
from mmcrack.synthetic.scenes import cracked_concrete, write_dataset
from mmcrack.synthetic.surfaces import plain_surface

FOLDER = Path("work_dirs/speed")

# Each raster has 2 mm pixels, and one crack along RASTER_CRACK. By its side: its system, origin and pixel size.
RASTER_GRIDS = {
    6325: ("EPSG:2263", (990_000, 200_000), 0.002 * 3937 / 1200),
    20_000: ("EPSG:32633", (500_000, 5e6), 0.002),
}
_PATCH, _CORNER, _X = 2400, 900, np.linspace(100, 2300, 1100)
RASTER_CRACK = np.column_stack([_X, 0.9 * _X + 90 + 25 * np.sin(_X / 45) + 2.5 * np.sin(_X / 7)]) + _CORNER


def _made(name, make):
    path, partial = FOLDER / name, FOLDER / f"partial-{name}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        make(partial)
        partial.rename(path)
    return path


def mosaic(height, width, first_seed=0):
    tiles = [cracked_concrete((1000, 1000), first_seed + seed, 2 + seed)[0] for seed in range(6)]
    rows = [
        np.hstack([tiles[(row + column) % 6] for column in range(-(-width // 1000))])
        for row in range(-(-height // 1000))
    ]
    return np.vstack(rows)[:height, :width]


def grid_of_cracks(height, width, count):
    """A mask of `count` by `count` cracks."""
    blank = np.zeros((height, width, 1), np.float32), np.zeros((height, width), np.uint8)
    canvas, cell = Canvas(*blank, np.random.default_rng(0)), np.array([width, height]) / count
    for place in np.ndindex(count, count):
        path = crack_path(canvas, (np.array(place) + 0.2) * cell, 0.6, 0.6 * cell[0])
        cv2.polylines(canvas.label, [path.astype(np.int32)], False, 1, 2 if cell[0] < 20 else 6)
    return canvas.label > 0


def photograph(height, width):
    return _made(f"{width}x{height}.jpg", lambda path: write_image(path, mosaic(height, width)))


def large_photographs(count):
    """A folder of 24-megapixel photographs of different walls."""

    def make(folder):
        for index in range(count):
            write_image(folder / f"{index}.jpg", mosaic(4000, 6000, 6 * index))

    return _made(f"{count}-large", make)


def dataset(train, val, test, shape=(384, 544)):
    name = f"set-{train}-{val}-{test}-{shape[1]}x{shape[0]}"
    return _made(name, lambda path: write_dataset(path, shape, train, val, test))


def video(frames):
    def make(path):
        surface = mosaic(1000, 3000)
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=512, height=512)
            for left in abs(np.arange(frames) * 5 % 4800 - 2400):
                view = np.ascontiguousarray(surface[240:752, left : left + 512])
                container.mux(stream.encode(av.VideoFrame.from_ndarray(view, format="rgb24")))
            container.mux(stream.encode(None))

    return _made(f"{frames}.mp4", make)


def raster(side):
    def make(path):
        crs, origin, pixel = RASTER_GRIDS[side]
        canvas = plain_surface((_PATCH, _PATCH), np.random.default_rng(0), grain=0.03)
        ground = np.tile(canvas.pixels(), (1, -(-side // _PATCH), 1))[:, :side].transpose(2, 0, 1)
        cracked = Canvas(canvas.image, canvas.label, np.random.default_rng(1))
        paint_crack(cracked, RASTER_CRACK - _CORNER, 5, depth=0.8)
        transform = rasterio.Affine(pixel, 0, origin[0], 0, -pixel, origin[1])
        with rasterio.open(path, "w", "GTiff", side, side, 3, crs, transform, "uint8", tiled=True) as out:
            for top in range(0, side, _PATCH):
                rows = min(_PATCH, side - top)
                out.write(ground[:, :rows], window=Window(0, top, side, rows))
            out.write(cracked.pixels().transpose(2, 0, 1), window=Window(_CORNER, _CORNER, _PATCH, _PATCH))

    return _made(f"{side}.tif", make)
