"""Overlapping views of one wall count as the wall does."""

import cv2
import numpy as np
import pytest
from helpers import rows_of, save, summary_of, wall, write_raster, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

from mmcrack.cli import main
from mmcrack.measure.marker import marker_image

CRACKS = [
    ([(30, 80), (300, 130), (560, 90), (870, 170)], 5),
    ([(420, 230), (470, 370)], 4),
    ([(60, 330), (200, 290)], 7),
]
WALL = wall(CRACKS, 1, (400, 900))


def view_of(left, degrees, zoom, tilt=0.0):
    """About 420 pixels of the wall, whole in height."""
    corners = np.float32([[left, 0], [left + 420, 0], [left + 420, 400], [left, 400]])
    frame = np.roll(np.float32([[tilt, 0], [1 - tilt, 0], [1, 1], [0, 1]]), degrees // 90, axis=0) * 410 * zoom
    size = (round(410 * zoom),) * 2
    return cv2.warpPerspective(WALL, cv2.getPerspectiveTransform(corners, frame), size, borderValue=(185,) * 3)


@pytest.fixture(scope="module")
def whole(tmp_path_factory, dark_model):
    folder = tmp_path_factory.mktemp("whole")
    main(f"predict {save(folder / 'wall.png', WALL)} --out {folder} --model {dark_model} --mm-per-px 1".split())
    return summary_of(folder)


@settings(max_examples=4)
@given(st.permutations("abc"), st.sampled_from([0, 90, 180]), st.floats(0.8, 1.4), st.floats(0, 0.08))
def test_views_total_as_the_whole_and_one_scale_carries_to_all(
    predict, whole, tmp_path_factory, names, degrees, zoom, tilt
):
    folder = tmp_path_factory.mktemp("views")
    save(folder / "in/known.png", WALL[:, :420])
    for name, left in zip(names, (150, 320, 480), strict=True):
        save(folder / f"in/{name}.png", view_of(left, degrees * (left != 320), zoom if left == 320 else 1, tilt))
    (folder / "scales.csv").write_text("image,mm_per_px\nknown.png,1")
    assert predict(folder / "in", "--scales", folder / "scales.csv", out=folder / "out")[0] == 0
    summary, rows = summary_of(folder / "out"), rows_of(folder / "out/cracks.csv")
    assert summary["cracks"] == len({row["id"] for row in rows}) == whole["cracks"] == 3 < len(rows)
    assert [summary[name] for name in ("length_mm", "width_max_mm")] == pytest.approx([whole["length_mm"], 7], rel=0.05)
    assert summary["joined"] == [["a.png", "b.png", "c.png", "known.png"]]


def test_different_walls_with_the_same_marker_stamp_and_bricks_are_not_joined(predict, tmp_path):
    for seed in range(14):  # enough for the shortlist to be used
        image = wall([([(20, 250), (380, 270)], 4)], seed if seed < 13 else 0)
        image[::40], image[:, ::90] = 130, 130
        image[20:180, 30:190] = marker_image(20)[..., None]
        save(tmp_path / f"in/{seed}.png", cv2.putText(image, "2027-01-04", (200, 60), 0, 1, (255, 255, 0), 2))
    predict(tmp_path / "in", "--marker-mm", 60)
    assert summary_of(tmp_path / "out")["joined"] == [["0.png", "13.png"]]


@pytest.mark.parametrize(("direction", "every"), [(1, 1), (-1, 3)])
def test_a_video_totals_as_the_wall_that_it_passes(predict, whole, tmp_path, direction, every):
    frames = [WALL[:, left : left + 360].copy() for left in range(0, 541, 15)][::direction]
    assert predict(write_video(tmp_path / "a.mp4", frames, range(0, 37 * 40, 40)), "--every", every)[0] == 0
    summary, rows = summary_of(tmp_path / "out"), rows_of(tmp_path / "out/cracks.csv")
    assert (summary["cracks"], summary["length_px"]) == (3, pytest.approx(whole["length_px"], rel=0.05))
    assert summary["pictures"] < 13 and all(0 <= float(row["time_s"]) < 1.5 for row in rows)


def test_what_only_one_of_several_views_shows_loses_confidence(predict, tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.png", wall(CRACKS[2:], 4, (400, 400)))
    save(tmp_path / "in/c.png", wall([*CRACKS[2:], ([(100, 100), (250, 100)], 3)], 4, (400, 400)))
    predict()
    *real, stray = (float(row["confidence"]) for row in rows_of(tmp_path / "out/cracks.csv"))
    assert stray <= 0.5 < 0.8 < min(real)


def test_rasters_overlap_by_their_georeferencing(predict, whole, tmp_path):
    (tmp_path / "in").mkdir()
    for left in (0, 400):
        origin = (500_000 + left / 1000, 5e6)
        write_raster(tmp_path / f"in/{left}.tif", WALL[:, left : left + 500], "EPSG:32633", origin, (0.001, 0.001))
    predict()
    summary = summary_of(tmp_path / "out")
    assert (summary["cracks"], summary["length_mm"]) == (3, pytest.approx(whole["length_mm"], rel=0.02))
