"""The timings of the review page, in a real browser, on a large inspection of 24-megapixel photographs."""

import dataclasses
import re
import shutil
import statistics
import subprocess
import time

import speed_inputs as inputs
from yardstick import MMCRACK, Cost, run_process

from mmcrack.inspection.folder import open_store
from mmcrack.inspection.records import digest_of

OUT = inputs.FOLDER / "review"
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def large_inspection(pictures, cracks=20):
    """Four photographs are inspected, and their findings are stored again under other names."""
    shutil.rmtree(OUT, ignore_errors=True)
    run_process(MMCRACK, "predict", inputs.large_photographs(4), "--out", OUT, "--model", "fast")
    with open_store(OUT) as store, store.many_commits():
        records, views = store.inputs(), store.views()
        traces = [trace for view in views for trace in store.traces(view.key).values()]
        for index in range(len(views), pictures):
            name, view = f"copy-{index}.jpg", views[index % len(views)]
            found = {f"c{digest_of(index, each)}": traces[(index + each) % len(traces)] for each in range(cracks)}
            copy = dataclasses.replace(view, key=digest_of(name), input=name)
            store.put_input(index, dataclasses.replace(records[0], name=name), [(copy, found)])
            (OUT / f"previews/{copy.key}.jpg").hardlink_to(OUT / f"previews/{view.key}.jpg")


def review():
    for small, large in zip(list(_review(100)), list(_review(1000)), strict=True):
        yield *small, large[1]


def _review(pictures):
    from playwright.sync_api import sync_playwright

    large_inspection(pictures)
    start = time.perf_counter()
    command = [MMCRACK, "review", OUT, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def seconds(act, then="() => {}"):
            page.wait_for_timeout(700)  # a person looks before acting
            start = time.perf_counter()
            act()
            page.wait_for_selector("body:not(.busy)")
            page.evaluate(then)
            page.evaluate(PAINTED)
            return time.perf_counter() - start

        def draw(share):
            box = page.locator("#stage").bounding_box()
            page.mouse.click(box["x"] + 0.2 * box["width"], box["y"] + 0.3 * box["height"])
            return seconds(
                lambda: page.mouse.click(
                    box["x"] + (0.2 + share) * box["width"], box["y"] + (0.3 + share / 2) * box["height"]
                )
            )

        try:
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            page.wait_for_selector("#rows button")
            yield (
                "`review` opens, with 100 pictures of 24 megapixels and 2,000 cracks",
                Cost(time.perf_counter() - start),
            )
            steps = [seconds(lambda: page.keyboard.press("ArrowRight"), "() => photo.decode()") for _ in range(7)]
            yield "the next picture, at full resolution", Cost(statistics.median(steps))
            yield "a verdict", Cost(statistics.median(seconds(lambda: page.keyboard.press("r")) for _ in range(7)))
            page.keyboard.press("f")
            page.keyboard.press("d")
            for share, length in ((0.1, 630), (0.5, 3200)):
                yield f"a traced line of {length:,} px", Cost(statistics.median(draw(share) for _ in range(3)))
        finally:
            server.kill()


PARTS = {"review": review}
