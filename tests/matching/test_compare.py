"""Two visits to one wall."""

import shutil

import cv2
import numpy as np
import pytest
from helpers import load, rows_of, save, wall

from mmcrack import Inspection
from mmcrack.cli import main

SAME, MISSED = ([(40, 50), (300, 70)], 4), ([(350, 200), (560, 180)], 3)


def retaken(image):
    """Turned, nearer, relit, blurred and noisy."""
    turned = cv2.warpAffine(
        image, cv2.getRotationMatrix2D((300, 200), 4, 1.08), (600, 400), flags=cv2.INTER_CUBIC, borderValue=(185,) * 3
    )
    relit = 240 * (cv2.GaussianBlur(turned, (0, 0), 0.6) / 255) ** 0.92
    return np.uint8((relit + np.random.default_rng(0).normal(0, 2, relit.shape)).clip(0, 255))


@pytest.fixture(scope="module")
def visits(tmp_path_factory, dark_model):
    folder = tmp_path_factory.mktemp("visits")
    before = [SAME, ([(60, 140), (200, 140)], 4), ([(60, 230), (260, 240)], 4), MISSED]
    after = [SAME, ([(60, 140), (230, 140)], 4), ([(60, 230), (260, 240)], 5.25), MISSED, ([(350, 320), (500, 330)], 3)]
    save(folder / "may/<b>wall.png", wall(before, 1, (400, 600)))
    save(folder / "may/only in may.png", wall([SAME], 2))
    save(folder / "june/IMG_1.png", retaken(wall(after, 1, (400, 600))))
    save(folder / "june/IMG_2.png", wall([SAME], 3))
    for name in ("may", "june"):
        main(f"predict {folder / name} --out {folder / name}-out --model {dark_model} --mm-per-px 0.1".split())
    mask = folder / "may-out/masks/<b>wall.png"
    save(mask, load(mask) * (np.arange(600) < 330))  # as if the model had missed that crack
    return folder


def test_each_kind_of_change_is_told_apart(cli, visits, tmp_path):
    status, out, error = cli("compare", visits / "may-out", visits / "june-out", "--out", tmp_path)
    rows = rows_of(tmp_path / "changes.csv")
    assert status == 0 and "1 new, 1 longer, 1 wider, 2 unchanged, 2 not seen" in out
    assert "only in may.png" in error and "IMG_2.png" in error
    new, longer, wider, *unchanged = rows[:5]
    assert not new["before_id"] and float(new["length_change_px"]) == pytest.approx(165, abs=8)
    assert float(longer["length_change_px"]) == pytest.approx(32, abs=6)
    assert float(wider["width_after_mm"]) / float(wider["width_before_mm"]) == pytest.approx(1.31, abs=0.08)
    assert sorted(bool(row["before_id"]) for row in unchanged) == [False, True], "a missed crack is not new"
    assert all(0 < float(row["least_width_change_px"]) < 0.3 * float(row["width_before_px"]) for row in unchanged)


def test_a_visit_has_not_changed_from_itself(visits, tmp_path):
    changes = Inspection(visits / "june-out").compare(visits / "june-out", tmp_path)
    assert {row["change"] for row in changes.rows} == {"unchanged"} and changes.unpaired == [[], []]


def test_the_page_has_the_pair_under_a_slider(visit, visits, tmp_path):
    Inspection(visits / "may-out").compare(visits / "june-out", tmp_path)
    page = visit((tmp_path / "changes.html").as_uri())
    page.locator("[type=range]").fill("20")
    assert "<b>wall.png" in page.inner_text(".pair h2") and page.locator("path.new").count() == 2
    assert "80%" in page.locator(".before").evaluate("image => getComputedStyle(image).clipPath")
    before, after = (load(tmp_path / f"pairs/pair-1-{side}.jpg")[100:130, 100:500, 0] for side in ("before", "after"))
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.85


def test_a_crack_that_the_later_visit_does_not_list_is_still_measured(visits, tmp_path):
    later = shutil.copytree(visits / "june-out", tmp_path / "june")
    save(later / "masks/IMG_1.png", np.zeros((400, 600), np.uint8))  # as if the model had missed them all
    rows = [row for row in Inspection(visits / "may-out").compare(later, tmp_path).rows if row["width_after_mm"]]
    assert [row["change"] for row in rows] == ["wider", "unchanged", "unchanged"]
    assert rows[0]["width_after_mm"] / rows[0]["width_before_mm"] == pytest.approx(1.31, abs=0.12)
