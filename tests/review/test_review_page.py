"""The real page against the real server, with the results checked in the tables."""

import datetime

import numpy as np
import openpyxl
import pytest
from helpers import load, rows_of, save, summary_of, wall, write_raster, write_video
from playwright.sync_api import expect

from mmcrack import Inspection


class Reviewer:
    def __init__(self, page):
        self.page = page
        page.wait_for_selector("#rows > *")
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body:not(.busy)")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def on_screen(self, x, y):
        box, size = self.page.locator("#stage").bounding_box(), self.page.evaluate("stage.offsetWidth")
        return box["x"] + (x + 0.5) * box["width"] / size, box["y"] + (y + 0.5) * box["width"] / size

    def click(self, *places):
        for place in places:
            self.page.mouse.click(*self.on_screen(*place))
        if not self.page.locator("dialog[open]").count():
            self.settle()

    def drag(self, start, stop, release=True):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*stop), steps=2)
        if release:
            self.page.mouse.up()
            self.settle()

    def enter(self, field, text):
        self.page.fill(field, text)
        self.press("Tab")


@pytest.fixture
def person(visit, serve, out):
    return Reviewer(visit(serve(out).address))


def cracks(out, *columns):
    rows = [row for row in Inspection(out).cracks if row["image"] != "b.png"]
    return [tuple(round(row[name]) if name.endswith("px") else row[name] for name in columns) for row in rows]


def lengths(out):
    return sorted(length for (length,) in cracks(out, "length_px"))


def test_one_key_judges_each_crack_and_all_of_it_can_be_undone(person, out):
    assert person.page.inner_text("#picture-title") == "<b>a.png" and person.page.inner_text("#crack-width")[0] == "8"
    person.press("a", "r", "Enter")
    assert cracks(out, "width_max_px", "review") == [(8, "accepted"), (3, "accepted")]
    assert person.page.inner_text("#picture-title") == "b.png" and "1 of 2" in person.page.inner_text("#progress")
    person.press(*["Control+z"] * 3)
    assert cracks(out, "review") == [("",)] * 3 and person.page.inner_text("#picture-title") == "<b>a.png"
    person.press("Control+y", "Control+y")
    assert cracks(out, "review") == [("accepted",), ("",)]


def test_the_picture_pans_and_zooms_and_a_click_shows_the_width_there(person):
    page, before = person.page, person.on_screen(100, 120)
    page.mouse.move(*before)
    page.mouse.wheel(0, -200)
    page.wait_for_timeout(100)
    assert (
        person.on_screen(100, 120) == pytest.approx(before, abs=3) and person.on_screen(200, 120)[0] > before[0] + 250
    )
    person.drag((100, 170), (120, 170))
    assert person.on_screen(100, 120)[0] > before[0] + 40
    person.click((100, 121))
    assert float(page.inner_text("#readout").split()[0]) == pytest.approx(4, abs=0.3)
    person.press("o")
    expect(page.locator("#cracks")).to_be_hidden()


def test_many_are_rejected_by_a_box_or_a_filter_after_a_preview(person, out):
    person.press("b")
    person.drag((10, 20), (390, 80), release=False)
    assert person.page.locator(".doomed").count() == 1 and len(lengths(out)) == 3
    person.page.mouse.up()
    person.settle()
    person.page.click("#filter summary")
    person.page.fill("#filter-length", "200")
    person.page.check("#filter-all")
    expect(person.page.locator("#filter-apply")).to_have_text("Reject 3 cracks")
    assert person.page.locator(".doomed").count() == 2
    person.page.fill("#filter-length", "100")
    person.page.click("#filter-apply")
    person.settle()
    assert lengths(out) == [pytest.approx(144, abs=2)] and len(Inspection(out).cracks) == 2


def test_a_missed_crack_is_followed_from_its_two_ends(person, out):
    person.press("d")
    person.click((40, 220), (360, 230))
    [row] = [row for row in Inspection(out).cracks if row["review"] == "added"]
    assert row["length_px"] == pytest.approx(76.2 + 100.6 + 105.5 + 76.2, rel=0.03) and row["width_method"] == "photo"
    assert abs(row["width_mean_px"] - 3) < 1


def test_cracks_are_cut_joined_extended_and_erased(person, out):
    person.press("c")
    person.click((130, 50))
    assert lengths(out) == pytest.approx([83, 104, 144, 244], abs=4)
    person.press("v")
    person.click((100, 120))
    person.press("j")
    person.click((300, 120))
    assert (pytest.approx(305, abs=15), 1, "edited") in cracks(out, "length_px", "branches", "review")
    joined = max(lengths(out))
    person.press("e")
    person.click((380, 120))
    assert max(lengths(out)) == pytest.approx(joined + 50, abs=10)
    person.press("x")
    person.drag((200, 30), (250, 70))
    assert lengths(out)[:3] == pytest.approx([70, 104, 124], abs=6)


def test_a_scale_is_set_by_two_clicks_and_copied(person, out):
    person.press("s")
    person.click((100, 280), (300, 280))
    person.page.fill("#length", "50")
    person.press("Enter")
    person.page.click("#open-copy")
    person.page.check("#copy-all")
    person.page.click("#copy-dialog .primary")
    person.settle()
    rows = Inspection(out).images
    assert [row["length_mm"] / row["length_px"] for row in rows] == pytest.approx([0.25, 0.25], rel=0.01)
    assert all("set in review" in row["scale"] for row in rows)


def test_finishing_says_what_was_done_and_by_whom_and_text_stays_text(person, out, visit):
    hostile, page = "=cmd|<img src=x onerror=alert(1)>", person.page
    person.enter("#gauge", "0,35")
    person.enter("#note", hostile)
    person.enter("#location", hostile)
    page.click("#accept")
    person.press("r")
    page.click("#open-finish")
    person.enter("#site", hostile)
    person.enter("#inspector", "<i>Inspector 7")
    page.click("#finish")
    report = visit(page.url.rpartition("/")[0] + "/" + page.get_attribute("#finish-result a", "href"))
    assert "<i>Inspector 7" in report.inner_text("#review") and "accepted: 1, rejected: 1" in report.inner_text(
        "#review"
    )
    assert all(text in report.inner_text(".card") for text in (hostile, "gauge 0.35 mm", "px ±"))
    row, [rejected] = rows_of(out / "cracks.csv")[0], rows_of(out / "rejected.csv")
    assert (row["note"], row["gauge_mm"], rejected["reviewer"]) == ("'" + hostile, "0.35", "<i>Inspector 7")
    assert rows_of(out / "images.csv")[0]["location"] == "'" + hostile and summary_of(out)["cracks"] == 3
    book = openpyxl.load_workbook(out / "cracks.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row if cell.value == hostile} == {"s"}
    assert (out / "cracks.xlsx").exists() and not (out / "cracks.geojson").exists(), "no picture has a position"


def test_undo_selects_the_crack_that_it_restores(person, out):
    person.press("r", "Control+z", "a")
    assert (8, "accepted") in cracks(out, "width_max_px", "review")
    Inspection(out).report()
    assert summary_of(out)["review"]["date"] == datetime.date.today().isoformat()


def test_two_tabs_do_not_overwrite_each_other_unseen(person, out, visit):
    other = Reviewer(visit(person.page.url))
    person.press("a")
    other.press("r")
    assert "another tab" in other.page.inner_text("#toast") and "accepted" in other.page.inner_text("#rows")
    assert cracks(out, "review")[0] == ("accepted",)


def test_a_verdict_holds_in_every_view_and_a_wrong_join_can_be_undone(predict, serve, visit, tmp_path):
    whole = wall([([(30, 100), (570, 130)], 5)], 5, (300, 600))
    save(tmp_path / "in/a.png", whole[:, :400])
    write_video(tmp_path / "in/b.mp4", [whole[:, 200:].copy()] * 2, [0, 40])
    predict()
    person = Reviewer(visit(serve(tmp_path / "out").address))
    person.press("r")
    assert Inspection(tmp_path / "out").cracks == []
    person.press("Control+z")
    assert Inspection(tmp_path / "out").summary["cracks"] == 1
    person.page.click("text=Separate")
    person.settle()
    assert Inspection(tmp_path / "out").summary["cracks"] == 2


def test_a_raster_shows_at_full_resolution(predict, serve, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("mmcrack.inspection.rasters.OVERVIEW_PX", 100)
    predict(
        write_raster(tmp_path / "a.tif", wall([([(30, 50), (370, 50)], 6)]), "EPSG:32633", (5e5, 5e6), (0.001, 0.001))
    )
    page = Reviewer(visit(serve(tmp_path / "out").address)).page
    expect(page.locator("#region")).to_have_js_property("naturalWidth", 400)
    expect(page.locator("#photo")).to_have_js_property("naturalWidth", 100)


def test_reviewed_pictures_become_labels(cli, predict, serve, visit, out, tmp_path):
    for seed in range(3, 6):
        save(tmp_path / f"in/{seed}.png", wall([([(30, 120), (170, 120)], 5)], seed))
    predict()
    person = Reviewer(visit(serve(out).address))
    person.press("r", "f", "d")
    person.click((40, 220), (360, 230))
    person.press(*["Enter"] * 4)
    status, printed, _ = cli("prepare", out, "--out", tmp_path / "data")
    [label] = map(load, tmp_path.glob("data/*_lab/<b>a.png"))
    assert status == 0 and "Read 4 pictures" in printed and "no label: pictures/b.png" in printed
    assert not label[:80].any() and label[120, 40:160].all() and label[np.array([250, 205]), [110, 200]].all()
