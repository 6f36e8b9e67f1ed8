"""Each export is read back with another library than the one that wrote it."""

import dataclasses
import struct

import numpy as np
import openpyxl
import pyogrio
import pytest
from helpers import rows_of, save, summary_of, wall, write_raster
from PIL import ExifTags, Image

from mmcrack.inspection.folder import open_store

TAPERED = [([(20, 60), (200, 60)], 8), ([(200, 60), (380, 60)], 4)]


@pytest.fixture
def out(cli, predict, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48, 30, 0), 3: "E", 4: (11, 15, 0)})
    save(tmp_path / "in/=1+1.jpg", wall(TAPERED, 1), exif=exif, quality=95)
    write_raster(tmp_path / "in/deck.tif", wall(TAPERED, 2), "EPSG:32633", (500_000, 5e6), (0.0002, 0.0002))
    predict(tmp_path / "in", "--mm-per-px", 0.2, "--standard", "aashto-rc")
    assert cli("report", tmp_path / "out", "--export", "xlsx", "dxf", "geojson")[0] == 0
    return tmp_path / "out"


def read_with_gdal(path):
    meta, _, geometries, values = pyogrio.raw.read(path, force_2d=True)
    return list(geometries), dict(zip(meta["fields"], values, strict=True))


def test_the_workbook_has_the_tables_and_names_stay_text(out):
    book = openpyxl.load_workbook(out / "cracks.xlsx")
    header, *rows = book["Cracks"].values
    table = rows_of(out / "cracks.csv")
    assert list(header) == list(table[0]) and book["Cracks"]["A2"].data_type == "s" and rows[0][0] == "=1+1.jpg"
    assert [row[header.index("length_mm")] for row in rows] == [float(row["length_mm"]) for row in table]
    assert dict(book["Summary"].values)["length_mm"] == summary_of(out)["length_mm"]


@pytest.mark.parametrize(("name", "unit", "corner"), [("=1+1", 1, (0, 0)), ("deck", 1000, (500_000, 5e6))])
def test_a_drawing_has_a_layer_for_each_class_in_its_own_coordinates(out, name, unit, corner):
    geometries, fields = read_with_gdal(out / f"dxf/{name}.dxf")
    lengths = {}
    for layer, wkb in zip(fields["Layer"], geometries, strict=True):
        if struct.unpack_from("<I", wkb, 1)[0] == 2:
            points = (np.frombuffer(wkb, "<f8", offset=9).reshape(-1, 2) - corner) * unit
            lengths[layer] = lengths.get(layer, 0) + np.hypot(*np.diff(points, axis=0).T).sum()
            assert points[:, 1] == pytest.approx(-12, abs=0.4)
    assert lengths == pytest.approx({"0.3 to 1.27 mm": 36, "1.27 mm and over": 37}, abs=2)


def test_geojson_has_a_point_for_a_photograph_and_lines_for_a_raster(out):
    (point, lines), fields = read_with_gdal(out / "cracks.geojson")
    assert struct.unpack("<BIdd", point)[1:] == (1, 11.25, 48.5) and lines[1] == 5
    assert fields["length_mm"] == pytest.approx([73, 73], abs=2)


def test_an_export_is_kept_up_to_date_and_never_replaces_a_persons_file(cli, predict, out, tmp_path):
    cli("report", out, "--mm-per-px", 2)
    assert read_with_gdal(out / "cracks.geojson")[1]["length_mm"] == pytest.approx([730, 73], rel=0.03)
    predict(out=tmp_path / "other")
    (tmp_path / "other/cracks.xlsx").write_text("mine")
    assert cli("report", tmp_path / "other", "--export", "xlsx")[0] == 2
    assert cli("report", tmp_path / "other")[0] == 0 and (tmp_path / "other/cracks.xlsx").read_text() == "mine"


def test_an_export_that_only_a_later_release_knows_gets_a_note(cli, out):
    with open_store(out) as store:
        store.options = dataclasses.replace(store.options, exports=["kml", "xlsx"])
    status, _, error = cli("report", out)
    assert status == 0 and "kml" in error and (out / "cracks.xlsx").exists()
