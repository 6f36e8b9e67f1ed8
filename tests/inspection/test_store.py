"""The results folder: it stands alone, loses nothing, and holds only what its report describes."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import load, rows_of, save, summary_of, wall, write_video
from PIL import ExifTags, Image

from mmcrack import InputError, Inspection, Predictor
from mmcrack.inspection.folder import locked

TAPERED = [([(20, 60), (200, 60)], 8), ([(200, 60), (380, 60)], 4)]
OUTPUTS = ("cracks.csv", "images.csv", "summary.json", "report.html", "overlays/pier/a.jpg", "frames/c.csv")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def photos(tmp_path):
    save(tmp_path / "in/pier/a.png", wall(TAPERED, 1))
    save(tmp_path / "in/deck/b.png", wall([([(50, 20), (90, 280)], 5)], 2))
    return tmp_path / "in"


def test_a_moved_folder_reports_what_a_new_run_would_without_the_photographs(cli, predict, photos, tmp_path):
    write_video(photos / "c.mp4", [wall(TAPERED, 3)] * 3, [0, 40, 80])
    options = ["--mm-per-px", 0.25, "--width-classes", "0.5,1.5"]
    predict()
    predict(photos, *options, out=tmp_path / "fresh")
    first, moved = contents(tmp_path / "out"), (tmp_path / "out").rename(tmp_path / "moved")
    shutil.rmtree(photos)
    shutil.rmtree(moved / "overlays/pier")
    assert cli("report", moved)[0] == 0
    assert [name for name in OUTPUTS if contents(moved)[name] != first[name]] == []
    assert cli("report", moved, *options)[0] == 0
    for name in OUTPUTS[:3] + OUTPUTS[4:5]:
        assert contents(moved)[name] == contents(tmp_path / "fresh")[name] != first[name], name
    for ours, theirs in zip(*(rows_of(each / "frames/c.csv") for each in (moved, tmp_path / "fresh")), strict=True):
        assert float(ours["length_mm"]) == pytest.approx(float(theirs["length_mm"]), abs=0.01)
    assert Inspection(moved).summary == summary_of(moved)
    assert [row["id"] for row in Inspection(moved).cracks] == [row["id"] for row in rows_of(moved / "cracks.csv")]


def test_length_is_booked_stretch_by_stretch(predict, photos, tmp_path):
    status, out, _ = predict(photos / "pier", "--mm-per-px", 0.2, "--standard", "aashto-rc")
    summary = summary_of(tmp_path / "out")
    assert status == 0 and "0.3 to 1.27 mm" in out
    assert (summary["cracks"], summary["width_max_mm"]) == (1, pytest.approx(1.6, abs=0.08))
    assert list(summary["length_by_class_mm"].values()) == pytest.approx([0, 36, 37], abs=2)


def test_ids_outlast_another_threshold(predict, photos, tmp_path):
    predict()
    first = rows_of(tmp_path / "out/cracks.csv")
    predict(photos, "--threshold", 0.9)
    assert [row["id"] for row in rows_of(tmp_path / "out/cracks.csv")] == [row["id"] for row in first]


def test_scales_take_their_turn_and_exif_is_shown_but_not_copied(predict, tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Acme", ExifTags.Base.Model: "Z9", ExifTags.Base.Artist: "a private name"})
    exif.get_ifd(ExifTags.IFD.Exif).update({36867: "2026:05:04 10:20:30", 41989: 26})
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33, 51, 36), 3: "W", 4: (70, 30, 0)})
    for seed, name in enumerate(["listed", "lens"]):
        photo = save(tmp_path / f"in/{name}.jpg", wall(TAPERED, seed), exif=exif, comment="a private name", quality=95)
    photo.write_bytes(photo.read_bytes() + b"a private name")
    save(tmp_path / "in/plain.png", wall(TAPERED, 5))
    (scales := tmp_path / "scales.csv").write_text("image,mm_per_px\nlisted.jpg,3\ntypo.jpg,1\n")
    status, _, error = predict(tmp_path / "in", "--scales", scales, "--distance-m", 1.5, "--mm-per-px", 7)
    rows = rows_of(tmp_path / "out/images.csv")
    # A 26 mm lens at 1.5 m takes in 1500 * 43.27 / 26 mm along the diagonal of 500 pixels.
    assert [float(row["length_mm"]) / float(row["length_px"]) for row in rows] == pytest.approx(
        [4.992, 3, 7], abs=0.002
    )
    assert status == 0 and "typo.jpg" in error and "focal length" in error
    assert [rows[0][name] for name in ("taken", "camera", "latitude")] == ["2026-05-04 10:20:30", "Acme Z9", "-33.86"]
    assert all(text in (tmp_path / "out/report.html").read_text("utf-8") for text in ("Acme Z9", "-70.500000"))
    assert b"a private name" not in b"".join(contents(tmp_path / "out").values())
    assert np.array_equal(load(tmp_path / "out/pictures/lens.jpg"), load(photo)), "it is not compressed again"


@pytest.mark.parametrize("command", ["predict", "report"])
def test_a_repainted_mask_is_kept_and_measured(cli, predict, photos, tmp_path, command):
    predict()
    path, [_, before] = tmp_path / "out/masks/pier/a.png", rows_of(tmp_path / "out/cracks.csv")
    painted = save(path, load(path) * (np.arange(400) < 200)).read_bytes()
    for _ in range(2):
        assert (predict(photos, "--skip-done") if command == "predict" else cli("report", tmp_path / "out"))[0] == 0
        row = rows_of(tmp_path / "out/cracks.csv")[1]
        assert (row["id"], float(row["length_px"])) == (before["id"], pytest.approx(184, abs=3))
    predict()
    assert path.read_bytes() == painted and "repainted" in rows_of(tmp_path / "out/images.csv")[1]["message"]
    save(photos / "pier/a.png", wall(TAPERED, 9))
    predict()
    assert [kept.read_bytes() for kept in path.parent.glob("a.repainted*")] == [painted] != [path.read_bytes()]


def test_the_files_of_an_input_that_fails_or_is_gone_are_removed(predict, photos, tmp_path):
    predict()
    own = save(tmp_path / "out/overlays/mine.jpg", wall())
    (photos / "pier/a.png").write_bytes(b"broken")
    (photos / "deck/b.png").rename(photos / "c.png")
    assert predict()[0] == 1
    pictures = {name for name in contents(tmp_path / "out") if name.startswith(("masks", "overlays", "pictures"))}
    assert pictures == {"masks/c.png", "overlays/c.jpg", "pictures/c.png", "overlays/mine.jpg"} and own.exists()
    assert len(list(tmp_path.glob("out/closeups/*/*"))) == 1 == summary_of(tmp_path / "out")["failed"]


def test_a_second_run_into_one_folder_is_refused(cli, predict, photos, tmp_path):
    predict()
    with locked(tmp_path / "out"):
        for status, _, error in (predict(), cli("report", tmp_path / "out")):
            assert status == 2 and "Another run" in error


def test_ctrl_c_during_a_rerun_loses_nothing(predict, photos, tmp_path, monkeypatch):
    for seed in range(6):
        save(photos / f"{seed}.png", wall(TAPERED, 10 + seed))
    write_video(photos / "0v.mp4", [wall(TAPERED, 3)] * 20, range(0, 800, 40))
    predict()
    before, original, sent = contents(tmp_path / "out"), Predictor.predict, []

    def interrupt_once(*arguments):
        if not sent:
            sent.append(1)
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.3)
        return original(*arguments)

    monkeypatch.setattr(Predictor, "predict", interrupt_once)
    status, _, error = predict()
    assert status == 1 and "keep the results of the earlier run" in error
    after = contents(tmp_path / "out")
    assert after.keys() == before.keys() and all(
        after[name] == before[name] for name in (*OUTPUTS[:3], "overlays/0v.mp4")
    )


def test_a_second_ctrl_c_ends_the_run_at_once():
    script = """
import os, signal, time
from mmcrack.inspection.scheduler import Scheduler
with Scheduler().stopping_on_interrupt():
    for _ in range(2):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.1)
    time.sleep(60)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_table_that_is_open_elsewhere_costs_only_itself(predict, photos, tmp_path, monkeypatch):
    def replace(path, target, original=Path.replace):
        if target.name == "cracks.csv":
            raise PermissionError(13, "The process cannot access the file")
        return original(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    status, _, error = predict()
    assert status == 1 and "cracks.csv was not written" in error and (tmp_path / "out/report.html").exists()


def test_a_folder_of_the_first_release_is_never_damaged(cli, predict, photos, tmp_path):
    old = {name: name.encode() for name in ("cracks.csv", "images.csv", "report.html", "masks/pier/a.png")}
    marks = {f".mmcrack/owns-{name.split('/')[0]}": b"" for name in old}
    for name, data in (old | marks).items():
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_bytes(data)
    for command in ("report", "review"):
        status, _, error = cli(command, tmp_path / "out")
        assert status == 2 and "`mmcrack predict` again" in error and contents(tmp_path / "out") == old | marks
    assert predict()[0] == 0 and contents(tmp_path / "out/mmcrack-0.1") == old


def test_a_later_or_damaged_store_is_explained(predict, photos, tmp_path):
    predict()
    store = tmp_path / "out/inspection.sqlite"
    sqlite3.connect(store).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(InputError, match="later mmcrack"):
        Inspection(tmp_path / "out")
    store.write_bytes(b"not a database" * 99)
    with pytest.raises(InputError, match="cannot be used"):
        Inspection(tmp_path / "out")


@pytest.mark.parametrize("option", [["--mm-per-px", "1e300"], ["--width-classes", "5,1"], ["--distance-m", "1e9"]])
def test_an_impossible_option_is_refused_before_anything_is_written(predict, photos, tmp_path, option):
    assert predict(photos, *option)[0] == 2 and not (tmp_path / "out").exists()


def test_a_second_run_keeps_the_title_and_names_what_it_drops_and_each_message_once(predict, barred, tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.png", barred)
    predict(tmp_path / "in", "--title", "Pier 3", "--mm-per-px", 0.2)
    error = predict(tmp_path / "in", "--marker-mm", 100)[2]
    assert "Not kept from the earlier run: --mm-per-px" in error and error.count("No marker") == 1
    assert "<h1>Pier 3" in (tmp_path / "out/report.html").read_text("utf-8")
