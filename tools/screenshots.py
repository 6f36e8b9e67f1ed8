"""Make the screenshots of docs/inspecting.md, from two generated visits to a pier. It needs Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from mmcrack.cli import main
from mmcrack.images import write_image
from mmcrack.synthetic.clutter import add_pores
from mmcrack.synthetic.cracks import crack_path, paint_crack
from mmcrack.synthetic.surfaces import plain_surface

OUT, DOCS = Path("work_dirs", "screenshots"), Path("docs", "images")
FACES = {"north": 3, "east": 8, "south": 14}  # and the seed of each


def photograph(seed: int, is_later: bool) -> np.ndarray:
    """Paint one face. By the later visit its crack has run on, and the camera stands a little differently."""
    canvas = plain_surface((1000, 1500), np.random.default_rng(seed), grain=0.04)
    add_pores(canvas)
    path = crack_path(canvas, np.array([60.0, canvas.rng.uniform(200, 400)]), 0.3, 1000)
    onward, branch = crack_path(canvas, path[-1], 0.1, 300), crack_path(canvas, path[200], 1.2, 380)
    paint_crack(canvas, path, 3 + seed / 3, depth=0.8)
    paint_crack(canvas, branch, 2.5, depth=0.7)
    if not is_later:
        return canvas.pixels()
    if seed != FACES["south"]:
        paint_crack(canvas, onward, 3, depth=0.75)
    turn = cv2.getRotationMatrix2D((750, 500), 2, 1.06)
    return cv2.warpAffine(cv2.convertScaleAbs(canvas.pixels(), alpha=0.93), turn, (1500, 1000), flags=cv2.INTER_CUBIC)


def run(*arguments: object) -> None:
    if status := main([str(argument) for argument in arguments]):
        sys.exit(status)


shutil.rmtree(OUT, ignore_errors=True)
for visit, scale in (("first", 0.15), ("second", 0.15 / 1.06)):
    for face, seed in FACES.items():
        write_image(OUT / "photos" / visit / f"{face}.jpg", photograph(seed, visit == "second"))
    options = ["--mm-per-px", f"{scale:.4f}", "--standard", "aashto-rc", "--title", f"Pier 3, {visit} visit"]
    run("predict", OUT / "photos" / visit, "--out", OUT / visit, *options)
run("compare", OUT / "first", OUT / "second", "--out", OUT / "changes")

review = [sys.executable, "-m", "mmcrack", "review", str(OUT / "first"), "--no-browser"]
with subprocess.Popen(review, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport=dict(width=1280, height=760))

    def capture(name: str) -> None:
        page.wait_for_timeout(1000)
        page.screenshot(path=DOCS / f"{name}.jpg", quality=80)

    assert server.stdout is not None
    try:
        page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
        capture("review")
        for _ in FACES:
            page.keyboard.press("Enter")
            page.wait_for_timeout(700)
        if not page.locator("#finish").is_visible():
            page.click("#open-finish")
        page.fill("#inspector", "Your name")
        page.click("#finish")
        page.wait_for_selector("#finish-result a")
    finally:
        server.kill()
    page.goto((OUT / "first/report.html").resolve().as_uri())
    capture("report")
    page.goto((OUT / "changes/changes.html").resolve().as_uri())
    page.locator("#pair-1").scroll_into_view_if_needed()
    capture("changes")
