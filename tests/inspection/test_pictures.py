import io
import os
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import rasterio
from helpers import load, rows_of, save, save_turned, wall
from PIL import Image

from mmcrack import Predictor
from mmcrack.cli import main
from mmcrack.images import read_image


def masks_in(folder):
    return sorted(path.relative_to(folder / "masks").as_posix() for path in (folder / "masks").rglob("*.png"))


def test_every_kind_of_file_gives_the_same_mask(predict, barred, tmp_path):
    picture, folder = Image.fromarray(barred), tmp_path / "in"
    for name, mode in {
        "grey.png": "L",
        "rgba.png": "RGBA",
        "la.png": "LA",
        "cmyk.jpg": "CMYK",
        "cmyk.2.tif": "CMYK",
    }.items():
        save(folder / name, picture.convert(mode))
    for name in ("é 裂缝 v1.2.JPG", "a.tiff", "b.bmp", "c.webp", "d.heic"):
        save(folder / name, picture)
    save(folder / "palette.png", picture.quantize())
    save(folder / "deep.png", barred[..., 0] * np.uint16(257))
    save(folder / "deep.2.tif", barred[..., 0] * np.uint16(257))
    save(folder / "twelve_bits.png", barred[..., 0] * np.uint16(16))
    save(folder / "float.tif", barred[..., 0] / np.float32(255))
    for suffix in ("png", "tif"):
        cv2.imwrite(str(folder / f"twelve_bit_colour_{suffix}.{suffix}"), barred * np.uint16(16))
    holed = barred[..., 0] / np.float32(255)
    holed[22, 50:52] = np.nan, np.inf
    save(folder / "not_finite.tif", holed)
    save_turned(folder / "phone.jpg", barred)
    assert predict()[0] == 0
    for path in folder.iterdir():
        assert np.array_equal(load(tmp_path / f"out/masks/{path.stem}.png"), (barred[..., 0] < 100) * 255), path.name
        overlay = load(tmp_path / f"out/overlays/{path.stem}.jpg").astype(int)
        assert overlay.shape == barred.shape and np.ptp(overlay[23, 15:105], axis=1).min() > 50


def test_the_tables_have_the_cracks_figures(predict, barred, tmp_path):
    save(tmp_path / "in/=1+1.png", barred)
    assert predict(tmp_path / "in", "--mm-per-px", 0.5)[0] == 0
    [crack], [image] = rows_of(tmp_path / "out/cracks.csv"), rows_of(tmp_path / "out/images.csv")
    assert crack["image"] == image["image"] == "'=1+1.png"
    figures = [float(crack[key]) for key in ("length_mm", "width_mean_mm", "width_max_px", "area_mm2")]
    assert figures == pytest.approx([50, 3, 6, 150], rel=0.03)
    assert float(image["cracked_share"]) == pytest.approx(600 / (90 * 140))


def test_bad_files_are_named_and_the_rest_are_done(predict, barred, tmp_path):
    whole = save(tmp_path / "in/good.jpg", barred).read_bytes()
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    bad = {"cut.jpg": whole[:-200], "empty.png": b"", "huge.png": huge, "text.mp4": b"text", "text.tif": b"text"}
    for name, contents in (bad | dict.fromkeys([".DS_Store", "._good.jpg", "Thumbs.db"], b"x")).items():
        (tmp_path / "in" / name).write_bytes(contents)
    status, _, error = predict()
    assert status == 1 and all(name in error for name in bad) and "250 megapixels" in error and "GeoTIFF" in error
    statuses = {row["image"]: row["status"] for row in rows_of(tmp_path / "out/images.csv")}
    assert statuses == dict.fromkeys(bad, "failed") | {"good.jpg": "ok"}
    assert str(tmp_path) not in (tmp_path / "out/report.html").read_text("utf-8")


def test_two_inputs_never_share_an_output(predict, barred, tmp_path):
    for name in (
        "in/a.jpg",
        "in/a.png",
        "in/a.jpg.png",
        "in/x/b.png",
        "in/y/b.png",
        "in/c.png",
        "more/c.png",
        "in/D.png",
        "more/d.png",
    ):
        save(tmp_path / name, barred)
    assert predict(tmp_path / "in", tmp_path / "more", tmp_path / "in/c.png")[0] == 0
    masks = masks_in(tmp_path / "out")
    assert len({name.lower() for name in masks}) == 9
    assert {"a.jpg.png", "a.png.png", "x/b.png", "y/b.png", "in/c.png", "more/c.png"} < set(masks)


def test_outputs_are_never_taken_for_inputs_or_written_over_them(cli, predict, barred, tmp_path):
    save(tmp_path / "in/a.png", barred)
    for out in ("in/first", "in/first", "in", "in", "in/second"):
        assert predict(out=tmp_path / out)[0] == 0 and masks_in(tmp_path / out) == ["a.png"]
    own = save(tmp_path / "set/masks/a.png", barred).read_bytes()
    cli("measure", tmp_path / "set/masks", "--out", tmp_path / "set")
    for source in ("set", "set/masks", "in"):
        assert predict(tmp_path / source, out=tmp_path / "set")[0] == 2
    assert (tmp_path / "set/masks/a.png").read_bytes() == own


def test_a_folder_that_no_run_wrote_stays_the_users(predict, barred, tmp_path):
    save(tmp_path / "in/a.png", barred)
    predict(out=tmp_path / "in")
    save(tmp_path / "in/frames/b.png", barred)
    assert predict()[0] == 0 and masks_in(tmp_path / "out") == ["a.png", "frames/b.png"]


def test_a_rerun_skips_only_what_is_unchanged(predict, barred, tmp_path, monkeypatch):
    for name in "abc":
        save(tmp_path / f"in/{name}.png", barred)
    predict()
    tables, calls, original = (tmp_path / "out/cracks.csv").read_text(), [], Predictor.predict
    monkeypatch.setattr(Predictor, "predict", lambda *arguments: calls.append(1) or original(*arguments))
    predict(tmp_path / "in", "--skip-done")
    assert not calls and (tmp_path / "out/cracks.csv").read_text() == tables
    save(tmp_path / "in/a.png", barred[:80])
    (tmp_path / "out/masks/b.png").unlink()
    predict(tmp_path / "in", "--skip-done")
    assert len(calls) == 2
    predict(tmp_path / "in", "--skip-done", "--threshold", 0.4)
    assert len(calls) == 5


def test_a_wrong_call_is_status_2(predict, tmp_path):
    assert "does not exist" in predict()[2]
    (tmp_path / "in").mkdir()
    assert predict()[0] == 2 and not (tmp_path / "out").exists()


def test_a_name_that_the_terminal_cannot_show_is_no_error(barred, dark_model, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    picture = save(tmp_path / "a.png", barred)
    assert main(["predict", str(picture), "--out", str(tmp_path / "裂缝"), "--model", str(dark_model)]) == 0


def test_a_folder_that_cannot_be_listed_fails_alone(predict, barred, tmp_path, monkeypatch):
    save(tmp_path / "in/a.png", barred)
    (tmp_path / "in/closed").mkdir()

    def scandir(path, original=os.scandir):
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return original(path)

    monkeypatch.setattr(os, "scandir", scandir)
    status, _, error = predict()
    assert status == 1 and "closed" in error and masks_in(tmp_path / "out") == ["a.png"]


def test_values_below_zero_in_a_float_picture_are_black(tmp_path):
    picture = save(tmp_path / "a.tif", np.array([[-9999, -0.5, 0.2, 1]], np.float32))
    assert read_image(picture)[0, :, 0].tolist() == [0, 0, 51, 255]


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_odd_files_give_the_clean_copys_mask(predict, barred, tmp_path):
    folder, picture, grey = tmp_path / "in", Image.fromarray(barred), barred[..., 0].astype(np.uint16)
    for name, kind in {
        "a.jfif": "JPEG",
        "b.avif": "AVIF",
        "c.MPO": "JPEG",
        "d.jp2": "JPEG2000",
        "e.HIF": "HEIF",
    }.items():
        save(folder / name, picture, format=kind, quality=95)
    hot = grey * 16
    hot[70, 70] = 65535
    save(folder / "hot.png", hot)
    cv2.imwrite(str(folder / "hot_colour.png"), np.dstack([hot] * 3))
    with rasterio.open(
        folder / "negative.tif", "w", "GTiff", 140, 90, 1, dtype="uint16", photometric="MINISWHITE"
    ) as file:
        file.write(65535 - grey * 257, 1)
    save(folder / "thumbnail.tif", picture.resize((35, 22)), save_all=True, append_images=[picture])
    clear = np.dstack([barred, np.full((90, 140), 255, np.uint8)])
    clear[60:] = clear[:, 130:] = 0
    save(folder / "clear.png", clear)
    # Resolution is given as text, where a fraction belongs.
    tags = struct.pack("<HHHIHHHHI4sI", 2, 0x112, 3, 1, 6, 0, 0x11A, 2, 3, b"72", 0)
    save(folder / "odd_exif.jpg", np.rot90(barred).copy(), exif=b"Exif\0\0II*\0\x08\0\0\0" + tags, quality=95)
    status, _, error = predict()
    assert (status, error) == (0, "")
    for path in folder.iterdir():
        assert np.array_equal(load(tmp_path / f"out/masks/{path.stem}.png") > 0, barred[..., 0] < 100), path.name


def test_what_is_not_read_is_named(predict, barred, tmp_path):
    folder, picture = tmp_path / "in", Image.fromarray(barred)
    whole = save(folder / "a.jpg", wall()).read_bytes()
    (folder / "zeros.jpg").write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    save(folder / "pages.tif", picture, save_all=True, append_images=[picture])
    for name in ("a.DNG", "a.xmp", "alone.DNG", "plan.pdf"):
        save(folder / name, picture, format="PDF" if "pdf" in name else "TIFF")
    status, _, error = predict()
    assert status == 1 and "Skipped 2 files of a kind that is not read: alone.DNG, plan.pdf." in error
    assert "zeros.jpg cannot be read" in error and "pages.tif: It holds 1 more" in error
    error = predict(folder / "plan.pdf", folder / "alone.DNG")[2]
    assert "application/pdf" in error and "RAW" in error and "JPEG" in error
