"""The report in real browsers."""

import base64
import itertools
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import save, wall, write_video
from playwright.sync_api import expect
from websockets.sync.client import connect

from mmcrack.cli import main

HOSTILE = ["<img src=x onerror=alert(1)>.png", "a\"'#?%20 &amp; {{7}}.png", "<!--<script>.png"]
# Clicks the timeline at three quarters, and gives the time and whether the video is held there.
SEEK = """(async () => {
  const [video, timeline] = [document.querySelector("video"), document.querySelector(".timeline svg")];
  video.muted = true;
  await video.play();
  const box = timeline.getBoundingClientRect();
  timeline.dispatchEvent(new MouseEvent("click", { clientX: box.left + 0.75 * box.width }));
  await new Promise((done) => (video.onseeked = done));
  await new Promise((done) => setTimeout(done, 200));
  return JSON.stringify([video.currentTime, video.paused]);
})()"""


@pytest.fixture(scope="module")
def report(tmp_path_factory, dark_model):
    folder = tmp_path_factory.mktemp("report")
    for name, width, length in zip(HOSTILE, (4, 30, 10), (1200, 190, 300), strict=True):
        image = np.full((120, 1500, 3), 180, np.uint8)
        image[40 : 40 + width, 10 : 10 + length] = 20
        save(folder / "in" / name, image)
    write_video(folder / "in/odd.mp4", [image[:89, :139].copy()] * 50, range(0, 2000, 40))
    (folder / "in/<b>broken.jpg").touch()
    call = f"predict {folder}/in --out {folder}/out --model {dark_model} --mm-per-px 1 --width-classes 5,20"
    assert main([*call.split(), "--title", "<i>Pier</i> 3"]) == 1
    return (folder / "out").rename(folder / "moved") / "report.html"


@pytest.fixture
def page(visit, report):
    return visit(report.as_uri())


def column(page, number):
    return [text.strip() for text in page.locator(f".sortable td:nth-child({number})").all_inner_texts()]


def page_count(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


def test_it_states_its_method_its_classes_and_its_failures(page):
    assert all(text in page.inner_text("#method") for text in ("dark", "terms", "0.5", "1 mm per pixel"))
    assert page.inner_text("h1") == "<i>Pier</i> 3"
    assert "<b>broken.jpg" in page.inner_text("#problems") and "1\ninput failed" in page.inner_text(".tiles")
    assert page.locator(".classes td:nth-child(2)").all_inner_texts() == ["1", "2", "1"], "the video's crack counts"
    assert "up to 10.0 mm wide" in page.inner_text("section.video")


def test_names_stay_text_and_the_table_sorts(page):
    assert column(page, 1)[::3] == [HOSTILE[1], HOSTILE[0]], "widest first"
    page.click("button:has-text('Length')")
    assert column(page, 5) == ["1,200", "300", "190", "129"]
    page.click("button:has-text('Length')")
    assert column(page, 5) == ["129", "190", "300", "1,200"]


def test_a_row_opens_its_crack_and_back_returns_to_the_place(page):
    row = page.locator(".sortable tbody tr").first.locator("td").nth(2)
    row.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    row.click()
    expect(page.locator("#viewer g.picked")).to_have_count(1)
    assert float(page.get_attribute(".ring", "cy")) == pytest.approx(55, abs=1)
    assert 10 < float(page.get_attribute(".ring", "cx")) < 200 and "190 mm long" in page.inner_text(
        "#viewer .card.picked"
    )
    assert page.locator("#viewer .card img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    assert page.evaluate("scrollY") == place > 0


def test_without_its_cracks_a_picture_opens_bare_and_at_full_size(page):
    figure = page.locator("#pictures .picture").first
    figure.locator("input").uncheck()
    figure.locator(".frame").click()
    assert page.locator(".stage img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 1500
    expect(page.locator(".stage svg")).to_be_hidden()
    page.keyboard.press("Escape")
    page.uncheck("#all-overlays")
    assert page.locator("#pictures input:checked").count() == 0


def test_the_timeline_holds_a_frame(page):
    assert json.loads(page.evaluate(SEEK)) == [pytest.approx(1.5, abs=0.02), True]


def test_it_fits_a_phone(page):
    page.set_viewport_size(dict(width=360, height=700))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("td.name").evaluate_all("cells => cells.every(cell => cell.scrollWidth <= cell.clientWidth)")


def test_thirty_photographs_print_on_a_few_pages(visit, predict, tmp_path):
    for seed in range(30):
        cracks = [([(10, y), (150, y)], 3 + y / 50) for y in range(15, 120, 22)]
        save(tmp_path / f"in/DJI_2027010411{seed:04}.jpg", wall(cracks, seed, (120, 160)))
    predict()
    page = visit((tmp_path / "out/report.html").as_uri())
    page.wait_for_function("[...document.images].every(image => image.complete)")
    pdf = page.pdf()
    assert page_count(pdf) <= 7 and pdf.count(b"/Subtype /Image") >= 42


@pytest.mark.skipif(not (shutil.which("firefox") or shutil.which("firefox-esr")), reason="Firefox is not on PATH")
def test_firefox_seeks_the_video_and_prints(report, tmp_path):
    preferences = {"media.autoplay.default": 0, "network.dns.disabled": True}  # its own services stay off the network
    (tmp_path / "user.js").write_text(
        "".join(f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    )
    command = [
        shutil.which("firefox") or "firefox-esr",
        "--headless",
        "--profile",
        tmp_path,
        "--remote-debugging-port",
        "0",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(match[0] for line in firefox.stderr if (match := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                numbers = itertools.count()

                def call(method, **params):
                    socket.send(json.dumps(dict(id=next(numbers), method=method, params=params)))
                    return json.loads(socket.recv(60))["result"]

                call("session.new", capabilities={})
                tab = call("browsingContext.getTree")["contexts"][0]["context"]
                call("browsingContext.navigate", context=tab, url=report.as_uri(), wait="complete")
                held = call("script.evaluate", expression=SEEK, target=dict(context=tab), awaitPromise=True)
                pdf = base64.b64decode(call("browsingContext.print", context=tab)["data"])
        finally:
            firefox.terminate()
    assert json.loads(held["result"]["value"]) == [pytest.approx(1.5, abs=0.02), True]
    assert len(re.findall(rb"/Subtype\s*/Image", pdf)) >= 7
