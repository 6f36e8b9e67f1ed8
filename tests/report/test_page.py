"""The report in a real browser."""

import shutil

import numpy as np
import pytest
from helpers import save, write_video
from playwright.sync_api import sync_playwright

from mmcrack.cli import main

HOSTILE = ["<img src=x onerror=alert(1)>.png", "a\"'#?%20 &amp; {{7}}.png", "<!--<script>.png"]


@pytest.fixture(scope="module")
def report(tmp_path_factory, dark_model):
    folder = tmp_path_factory.mktemp("report")
    for name, width, length in zip(HOSTILE, (4, 30, 10), (1200, 90, 300), strict=True):
        image = np.full((120, 1500, 3), 180, np.uint8)
        image[40 : 40 + width, 10 : 10 + length] = 20
        save(folder / "in" / name, image)
    write_video(folder / "in/odd.mp4", [image[:89, :139].copy()] * 10, range(0, 400, 40))
    (folder / "in/<b>broken.jpg").touch()
    call = f"predict {folder}/in --out {folder}/out --model {dark_model} --mm-per-px 1 --width-classes 5,20"
    assert main([*call.split(), "--title", "<i>Pier</i> 3"]) == 1
    return (folder / "out").rename(folder / "moved")


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser, report):
    page, problems, requests = browser.new_page(), [], []
    page.on("console", lambda message: problems.append(message.text))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((report / "report.html").as_uri())
    yield page
    page.close()
    assert not problems
    assert all(url.startswith((report.as_uri() + "/", "data:")) for url in requests)


def column(page, number):
    return [text.strip() for text in page.locator(f".sortable td:nth-child({number})").all_inner_texts()]


def test_it_states_its_method_its_classes_and_its_failures(page):
    assert all(text in page.inner_text("#method") for text in ("dark", "terms", "0.5", "1 mm per pixel"))
    assert page.inner_text("h1") == "<i>Pier</i> 3"
    assert "<b>broken.jpg" in page.inner_text("#problems")
    assert page.locator(".classes td:nth-child(2)").all_inner_texts() == ["1", "1", "1"]


def test_names_stay_text_and_the_table_sorts(page):
    assert column(page, 1) == [HOSTILE[1], HOSTILE[2], HOSTILE[0]], "widest first"
    page.click("button:has-text('Length')")
    assert column(page, 6) == ["1,200", "300", "90"]
    page.click("button:has-text('Length')")
    assert column(page, 6) == ["90", "300", "1,200"]


def test_overlays_load_and_switch_off(page):
    for figure in page.locator("#pictures .picture").all():
        figure.scroll_into_view_if_needed()
        assert figure.evaluate("f => Promise.all([...f.querySelectorAll('img')].map(i => i.decode())).then(() => true)")
    assert figure.locator(".overlay").is_visible()
    figure.locator("input").uncheck()
    assert not figure.locator(".overlay").is_visible() and figure.locator("img").first.is_visible()
    page.uncheck("#all-overlays")
    assert page.locator("#pictures input:checked").count() == 0


def test_the_video_plays_to_its_end(page):
    play = (
        "v => { v.muted = true; v.play(); return new Promise(done => v.onended = v.onerror = () => done(v.duration)) }"
    )
    assert page.locator("video").evaluate(play) == pytest.approx(0.4, abs=0.02)


def test_it_fits_a_phone_and_prints(page):
    page.set_viewport_size(dict(width=360, height=700))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.pdf().count(b"/Subtype /Image") >= 3
