"""Time the features as users call them. Run it on an idle machine.

python benchmarks/speed.py [network] [photos] [measure] [video] [raster] [training] [report]

Inputs are generated into work_dirs/speed, and kept for the next run.
"""

import json
import resource
import shutil
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import rasterio
import rasterio.warp
from rasterio.windows import Window
from yardstick import MMCRACK, best_of, run_process, yardstick

from mmcrack import Predictor, measure_mask
from mmcrack.images import write_image
from mmcrack.synthetic.canvas import Canvas
from mmcrack.synthetic.cracks import crack_path, paint_crack
from mmcrack.synthetic.scenes import cracked_concrete
from mmcrack.synthetic.surfaces import plain_surface

FOLDER = Path("work_dirs/speed")
YARDSTICK = yardstick()


def show(what, seconds, gigabytes=None, per=1):
    memory = f"{gigabytes:6.2f} GB" if gigabytes else ""
    print(f"{what:<58}{seconds / per:9.4f} s {seconds / per / YARDSTICK:9.3f} yardsticks {memory}", flush=True)


def predict(source, *options):
    shutil.rmtree(FOLDER / "out", ignore_errors=True)
    return run_process(MMCRACK, "predict", source, "--out", FOLDER / "out", *options)


def made(name, make):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        make(path)
    return path


def mosaic(height, width):
    tiles = [cracked_concrete((1000, 1000), seed, 2 + seed)[0] for seed in range(6)]
    rows = [
        np.hstack([tiles[(row + column) % 6] for column in range(-(-width // 1000))])
        for row in range(-(-height // 1000))
    ]
    return np.vstack(rows)[:height, :width]


def network():
    predictor, image = Predictor(), cracked_concrete((512, 512), 1)[0]
    show("bundled network alone, 512 x 512", best_of(100, lambda: predictor.model(image)))
    show("Predictor.predict, 512 x 512", best_of(100, lambda: predictor.predict(image)))


def photos():
    for name, shape in (("small", (384, 544)), ("2.4 MP", (1265, 1897)), ("24 MP", (4000, 6000))):
        path = made(f"{name}.jpg", lambda path, shape=shape: write_image(path, mosaic(*shape)))
        show(f"mmcrack predict, one {name} photograph", *min(predict(path) for _ in range(3 if name == "small" else 1)))
    if (folder := Path("data/DeepCrack/test_img")).exists():
        show("mmcrack predict, each of DeepCrack's 237 test photographs", *predict(folder), per=237)


def measure():
    predictor = Predictor()
    for name, (height, width), repeats in (("512 x 512", (512, 512), 20), ("24 MP", (4000, 6000), 2)):
        image = mosaic(height, width)
        show(f"predict, {name}", best_of(repeats, lambda image=image: predictor.predict(image)))
        for count in (1, 32):
            canvas = Canvas(
                np.zeros((height, width, 1), np.float32), np.zeros((height, width), np.uint8), np.random.default_rng(0)
            )
            cell = np.array([width, height]) / count
            for place in np.ndindex(count, count):
                path = crack_path(canvas, (np.array(place) + 0.2) * cell, 0.6, 0.6 * cell[0])
                cv2.polylines(canvas.label, [path.astype(np.int32)], False, 1, 2 if cell[0] < 20 else 6)
            mask = canvas.label > 0
            photo = np.where(mask[..., None], image // 3, image)
            seconds = best_of(repeats, lambda mask=mask, photo=photo: measure_mask(mask, photo))
            show(f"measure, {name}, {len(measure_mask(mask))} cracks", seconds)


def video():
    def make(path, frames):
        surface = mosaic(1000, 3000)
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=512, height=512)
            for left in abs(np.arange(frames) * 5 % 4800 - 2400):
                view = np.ascontiguousarray(surface[240:752, left : left + 512])
                container.mux(stream.encode(av.VideoFrame.from_ndarray(view, format="rgb24")))
            container.mux(stream.encode(None))

    for frames in (200, 2000):
        path = made(f"{frames}.mp4", lambda path, frames=frames: make(path, frames))
        show(f"mmcrack predict, each of {frames} frames of 512 x 512", *predict(path), per=frames)


def raster():
    """Also checks a crack of known place and length, which crosses window borders in both directions."""
    size, corner = 2400, 900
    canvas = plain_surface((size, size), np.random.default_rng(0), grain=0.03)
    x = np.linspace(100, 2300, 1100)
    truth = np.column_stack([x, 0.9 * x + 90 + 25 * np.sin(x / 45) + 2.5 * np.sin(x / 7)])
    length_mm = 2 * np.hypot(*np.diff(truth, axis=0).T).sum()

    def make(path, side, crs, origin, pixel):
        ground = np.tile(canvas.pixels(), (1, -(-side // size), 1))[:, :side].transpose(2, 0, 1)
        cracked = Canvas(canvas.image.copy(), canvas.label.copy(), np.random.default_rng(1))
        paint_crack(cracked, truth, 5, depth=0.8)
        transform = rasterio.Affine(pixel, 0, origin[0], 0, -pixel, origin[1])
        with rasterio.open(path, "w", "GTiff", side, side, 3, crs, transform, "uint8", tiled=True) as out:
            for top in range(0, side, size):
                rows = min(size, side - top)
                out.write(ground[:, :rows], window=Window(0, top, side, rows))
            out.write(cracked.pixels().transpose(2, 0, 1), window=Window(corner, corner, size, size))

    for side, *grid in (
        (6325, "EPSG:2263", (990_000, 200_000), 0.002 * 3937 / 1200),
        (20_000, "EPSG:32633", (500_000, 5e6), 0.002),
    ):
        path = made(f"{side}.tif", lambda path, side=side, grid=grid: make(path, side, *grid))
        show(f"mmcrack predict, raster of {side:,} squared in {grid[0]}", *predict(path))
        features = json.loads((FOLDER / f"out/geojson/{side}.geojson").read_text())["features"]
        crack = max(features, key=lambda feature: feature["properties"]["length_mm"])
        east, north = rasterio.warp.transform("EPSG:4326", grid[0], *np.concatenate(crack["geometry"]["coordinates"]).T)
        found = (
            np.column_stack([np.subtract(east, grid[1][0]), np.subtract(grid[1][1], north)]) / grid[2] - 0.5 - corner
        )
        line = np.vstack([truth, truth[::-1]]).astype(np.float32)
        off = np.abs([cv2.pointPolygonTest(line, point, True) for point in found.tolist()])
        off = off[1:-1]  # the two tips lie on the round ends, past the drawn centre line
        error = crack["properties"]["length_mm"] / length_mm - 1
        print(f"  {len(features)} features; length {error:+.2%}; off by {off.mean():.2f} px, at most {off.max():.2f}")


def report():
    from playwright.sync_api import sync_playwright

    def make(folder):
        for index, image in enumerate([cracked_concrete((384, 544), seed)[0] for seed in range(20)] * 50):
            write_image(folder / f"{index}.jpg", image)

    show("mmcrack predict, each of 1,000 small photographs", *predict(made("thousand", make)), per=1000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        show("opening their report", best_of(1, lambda: page.goto((FOLDER / "out/report.html").resolve().as_uri())))
        sort = "() => { document.querySelector('th button').click(); document.body.offsetHeight }"
        show("sorting its table", best_of(3, lambda: page.evaluate(sort)))


def training():
    import torch
    from mmengine.optim import build_optim_wrapper
    from mmseg.registry import DATASETS

    from mmcrack.apis.config import build_model, load_config
    from mmcrack.engine.memory import reuse_freed_memory
    from mmcrack.synthetic.scenes import write_dataset

    reuse_freed_memory()
    cfg = load_config("scrwkv_4l_tut", data_root=made("TUT", lambda path: write_dataset(path, (512, 512), 2, 1, 1)))
    model = build_model(cfg).train()
    dataset, optimizer = DATASETS.build(cfg.train_dataloader.dataset), build_optim_wrapper(model, cfg.optim_wrapper)
    seconds = best_of(8, lambda: model.train_step({key: [value] for key, value in dataset[0].items()}, optimizer))
    show("SCRWKV training step, 512 x 512", seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)
    model.eval()
    with torch.no_grad():
        show("SCRWKV forward in PyTorch, 512 x 512", best_of(5, lambda: model(torch.zeros(1, 3, 512, 512))))


if __name__ == "__main__":
    print(f"One yardstick is {YARDSTICK:.4f} s")
    for part in sys.argv[1:] or ["training", "network", "photos", "measure", "video", "raster", "report"]:
        globals()[part]()
