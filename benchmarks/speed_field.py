"""The timings of the field half. Each part yields rows: what was timed, its cost, and that at ten times the size."""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import speed_inputs as inputs
from yardstick import MMCRACK, Cost, best_of, run_process

from mmcrack import Inspection, Predictor, measure_mask
from mmcrack.matching.overlaps import find_overlaps
from mmcrack.synthetic.scenes import cracked_concrete

OUT = inputs.FOLDER / "out"


def command(name, source, *options):
    shutil.rmtree(OUT, ignore_errors=True)
    return run_process(MMCRACK, name, source, "--out", OUT, *options)


def folders():
    return [inputs.dataset(count, 0, 0) for count in (100, 1000)]


def startup():
    yield "`mmcrack --help`", min(run_process(MMCRACK, "--help") for _ in range(3))
    load = "from mmcrack import Predictor; Predictor()"
    yield "importing and making a `Predictor`", min(run_process(sys.executable, "-c", load) for _ in range(3))
    yield "`mmcrack flops`, with PyTorch's start-up", run_process(MMCRACK, "flops", "scrwkv_4l_tut")


def network():
    image = cracked_concrete((512, 512), 1)[0]
    for name in ("fast", "open"):
        yield f"`Predictor.predict` with `{name}`, 512 x 512", best_of(40, partial(Predictor(name).predict, image))
    large, predictor = [inputs.mosaic(1265, 1897), inputs.mosaic(4000, 6000)], Predictor()
    yield "`Predictor.predict`, 2.4 megapixels", *(best_of(2, partial(predictor.predict, one)) for one in large)


def photos():
    small = inputs.photograph(384, 544)
    yield "`predict`, one 544 x 384 photograph", min(command("predict", small) for _ in range(3))
    large = [inputs.photograph(1265, 1897), inputs.photograph(4000, 6000)]
    yield "`predict`, one of 2.4 megapixels", *(command("predict", path) for path in large)
    for name in ("fast", "open") if (real := Path("data/DeepCrack/test_img")).exists() else ():
        seconds, gigabytes = command("predict", real, "--model", name)
        yield f"`predict` with `{name}`, for each of DeepCrack's 237 test photographs", Cost(seconds / 237, gigabytes)
        if name == "open":
            seconds, gigabytes = run_process(MMCRACK, "report", OUT, "--mm-per-px", "0.2")
            yield "`report` with a new scale, for each of them", Cost(seconds / 237, gigabytes)


def surveys():
    """The growth of a whole survey, with the quick model, beside which all else weighs most."""
    costs = []
    for folder in folders():
        costs.append([command("predict", folder / "train_img", "--model", "fast"), _matching(OUT)])
        costs[-1].append(run_process(MMCRACK, "report", OUT, "--mm-per-px", "0.2"))
        costs[-1].append(run_process(MMCRACK, "report", OUT, "--export", "xlsx", "dxf", "geojson"))
        costs[-1].append(run_process(MMCRACK, "compare", OUT, OUT, "--out", OUT))
    yield from zip(
        (
            "`predict --model fast`, 100 photographs",
            "matching them, timed alone",
            "`report` with a new scale",
            "`report` with all three exports",
            "`compare` with itself",
        ),
        *costs,
        strict=True,
    )
    yield from _browsing(OUT / "report.html")
    yield "`predict`, 4 photographs of 24 megapixels", command("predict", inputs.large_photographs(4))
    yield "matching them, timed alone", _matching(OUT)
    yield "`report` with a new scale", run_process(MMCRACK, "report", OUT, "--mm-per-px", "0.2")
    yield "`compare` with itself", run_process(MMCRACK, "compare", OUT, OUT, "--out", OUT)


def _matching(folder):
    views = [(folder, picture.view) for picture in Inspection(folder).findings.pictures]
    return best_of(1, lambda: find_overlaps(views))


def _browsing(report):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        yield "opening the report on 1,000 of them", best_of(1, lambda: page.goto(report.resolve().as_uri()))
        sort = "() => { document.querySelector('th button').click(); document.body.offsetHeight }"
        yield "sorting its table", best_of(3, lambda: page.evaluate(sort))


def video():
    yield "`predict`, 100 frames of 512 x 512", *(command("predict", inputs.video(count)) for count in (100, 1000))


def raster():
    yield "`predict`, a 6,325 x 6,325 raster", *(command("predict", inputs.raster(n)) for n in inputs.RASTER_GRIDS)


def measure():
    def cost(shape, count):
        mask, image = inputs.grid_of_cracks(*shape, count), inputs.mosaic(*shape)
        photo = np.where(mask[..., None], image // 3, image)
        return best_of(3, lambda: measure_mask(mask, photo))

    for count, cracks in ((1, "one crack"), (32, "1,024 cracks")):
        yield f"`measure_mask`, {cracks} in 512 x 512", cost((512, 512), count)
        yield f"`measure_mask`, {cracks} in 2.4 megapixels", cost((1265, 1897), count), cost((4000, 6000), count)
    yield "`measure`, 100 masks", *(command("measure", folder / "train_lab") for folder in folders())


def score():
    def cost(labels):
        shutil.rmtree(OUT, ignore_errors=True)
        return run_process(MMCRACK, "score", shutil.copytree(labels, OUT), labels)

    yield "`score`, 100 pairs", *(cost(folder / "train_lab") for folder in folders())


def prepare():
    yield "`prepare`, 100 pictures with masks", *(command("prepare", folder) for folder in folders())


PARTS = {part.__name__: part for part in (startup, network, photos, surveys, video, raster, measure, score, prepare)}
