import csv
import itertools
import json
from fractions import Fraction

import av
import cv2
import numpy as np
import rasterio
from PIL import Image

# The small network, untrained, on tiny crops of a folder in TUT's layout.
TINY = """
_base_ = {base!r}
load_from = None
export_when_trained = False
next(step for step in _base_.train_dataloader.dataset.pipeline if "size" in step).size = 32
train_dataloader = dict(batch_size=2, dataset=dict(layout="TUT"))
val_dataloader = test_dataloader = dict(dataset=dict(layout="TUT"))
finale = dict(share=0.5, batch_size=3, pipeline=_base_.train_dataloader.dataset.pipeline)
train_cfg = dict(max_iters=6, val_interval=3, finale=finale)
default_hooks = dict(checkpoint=dict(interval=2), logger=dict(interval=2))
"""


def tiny_config(folder, extra="", name="tiny"):
    from mmcrack.shipped import find_config

    path = folder / f"{name}.py"
    path.write_text(TINY.format(base=str(find_config("edge_finetune"))) + extra)
    return path


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (array if isinstance(array, Image.Image) else Image.fromarray(array)).save(path, **options)
    return path


def save_turned(path, upright):
    """As a phone held upright saves it: on its side, with a tag that says so."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return save(path, np.rot90(upright).copy(), exif=exif, quality=98, subsampling=0)


def load(path):
    with Image.open(path) as image:
        return np.asarray(image)


def write_video(target, images, milliseconds, rotation=0, format=None, options=None, mirrored=False, codec=None):
    with av.open(target if format else str(target), "w", format=format, options=options) as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "crf": "12", "g": "5"} | (codec or {}))
        codec = stream.codec_context
        codec.height, codec.width = images[0].shape[:2]
        codec.pix_fmt = "yuv444p" if codec.height % 2 or codec.width % 2 else "yuv420p"
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for image, time in zip(images, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return target


def read_video(path):
    """Its frames, their times, and its duration."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        images = [frame.to_ndarray(format="rgb24") for frame in frames]
        return images, [frame.time for frame in frames], container.duration / av.time_base


def write_raster(path, image, crs, origin, pixel, **options):
    profile = dict(driver="GTiff", height=image.shape[0], width=image.shape[1], count=image.shape[2], tiled=True)
    transform = rasterio.Affine(pixel[0], 0, origin[0], 0, -pixel[1], origin[1])
    with rasterio.open(path, "w", dtype=image.dtype, crs=crs, transform=transform, **profile, **options) as raster:
        raster.write(image.transpose(2, 0, 1))
    return path


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def wall(cracks=(), seed=0, shape=(300, 400), grey=30):
    """A light surface with a grain of its own, and a dark line for each ([points], width) of `cracks`."""
    rng = np.random.default_rng(seed)
    grain = sum(cv2.GaussianBlur(rng.normal(0, 1, shape), (0, 0), size) * size * 17 for size in (1, 2, 5))
    surface, cover, (y, x) = (185 + grain).clip(125, 250), np.zeros(shape), np.indices(shape)
    for points, width in cracks:
        for (x0, y0), (x1, y1) in itertools.pairwise(points):
            along = (((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2)).clip(0, 1)
            distance = np.hypot(x - x0 - along * (x1 - x0), y - y0 - along * (y1 - y0))
            cover = np.maximum(cover, (width / 2 + 0.5 - distance).clip(0, 1))
    return np.dstack([np.uint8(surface + (grey - surface) * cover)] * 3)
