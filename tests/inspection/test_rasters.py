import json

import numpy as np
import pytest
import rasterio
import rasterio.warp
from helpers import rows_of, save, write_raster
from shapes import make_shape

from mmcrack import Predictor, measure_mask
from mmcrack.inspection import raster_tracing
from mmcrack.sources import raster
from mmcrack.synthetic.scenes import cracked_concrete

FOOT = 1200 / 3937
DEGREE = 111_319.49, 110_574.28  # metres along the equator, and along a meridian there
# Each has pixels of 2 mm on the ground.
GRIDS = {
    "metres": ("EPSG:32633", (500_000, 5_000_000), (0.002, 0.002)),
    "feet": ("EPSG:2263", (990_000, 200_000), (0.002 / FOOT, 0.002 / FOOT)),
    "degrees": ("EPSG:4326", (10, 0.001), (0.002 / DEGREE[0], 0.002 / DEGREE[1])),
    "mercator at 60 degrees": ("EPSG:3857", (1_000_000, 8_399_738), (0.004, 0.004)),
}


@pytest.fixture
def predict(cli, dark_model, tmp_path, monkeypatch):
    for module in (raster, raster_tracing):
        monkeypatch.setattr(module, "CORE", 128)
    return lambda source: cli("predict", source, "--out", tmp_path / "out", "--model", dark_model)


def rendered(shape):
    return np.dstack([(180 - 160 * np.clip(shape.inset() + 0.5, 0, 1)).astype(np.uint8)] * 3)


@pytest.mark.parametrize("grid", GRIDS)
def test_a_crack_across_windows_is_one_feature_in_its_place(predict, tmp_path, grid):
    shape = make_shape("arc", 36, 25)
    shape.width = 7
    source = write_raster(tmp_path / "a.tif", rendered(shape), *GRIDS[grid])
    assert predict(source)[0] == 0
    [feature] = json.loads((tmp_path / "out/geojson/a.geojson").read_text())["features"]
    assert feature["properties"]["length_mm"] == pytest.approx(2 * shape.length, rel=0.02)
    assert feature["properties"]["width_mean_mm"] == pytest.approx(14, abs=0.6)
    with rasterio.open(source) as given, rasterio.open(tmp_path / "out/masks/a.tif") as mask:
        assert (mask.crs, mask.transform, mask.shape) == (given.crs, given.transform, given.shape)
        assert mask.profile["tiled"] and mask.compression
        assert np.count_nonzero(mask.read(1)) == feature["properties"]["area_px"]
        [line] = feature["geometry"]["coordinates"]
        x, y = rasterio.warp.transform("EPSG:4326", given.crs, *np.transpose(line))
        points = np.transpose(rasterio.transform.rowcol(given.transform, x, y, op=lambda v: v)[::-1]) - 0.5
    assert np.linalg.norm(points[:, None] - shape.paths[0], axis=2).min(axis=1).max() < 1


def test_windows_measure_what_the_whole_picture_does(predict, tmp_path):
    shape = make_shape("branch", 30, 100)
    image = rendered(shape)
    predict(write_raster(tmp_path / "a.tif", image, *GRIDS["metres"]))
    with rasterio.open(tmp_path / "out/masks/a.tif") as mask:
        [whole], [row] = measure_mask(mask.read(1), image), rows_of(tmp_path / "out/cracks.csv")
    for key in ("length_px", "width_max_px", "area_px", "branches"):
        assert float(row[key]) == pytest.approx(getattr(whole, key), abs=0.02)


@pytest.mark.parametrize("how", ["value", "alpha", "12 bits"])
def test_no_data_is_neither_crack_nor_surface(predict, tmp_path, how):
    image = np.full((200, 300, 3), 180, np.uint8)
    image[100:106, 100:200] = 20
    image[102, 150] = image[:, :40] = image[:, 250:252] = 0
    image[:, 40:42] = 60  # resampled
    options = dict(nodata=0)
    if how == "alpha":
        image, options = np.dstack([image, image.any(axis=2) * np.uint8(255)]), dict(photometric="RGB", alpha="YES")
    assert (
        predict(
            write_raster(
                tmp_path / "a.tif", image * np.uint16(16) if how == "12 bits" else image, *GRIDS["metres"], **options
            )
        )[0]
        == 0
    )
    [row] = rows_of(tmp_path / "out/images.csv")
    assert (row["cracks"], row["area_px"]) == ("1", "600")
    assert float(row["cracked_share"]) == pytest.approx(600 / (200 * 258), rel=0.001)


@pytest.mark.parametrize("unit", [np.uint16(16), np.float32(1 / 255)], ids=["12 bits", "float"])
def test_a_deep_rasters_range_is_found_wherever_its_data_lies(predict, tmp_path, unit):
    image = np.zeros((512, 512, 1), np.uint8)
    image[130:250, 130:250] = 180
    image[180:186, 150:230] = 20
    assert predict(write_raster(tmp_path / "a.tif", image * unit, *GRIDS["metres"], nodata=0))[0] == 0
    assert rows_of(tmp_path / "out/images.csv")[0]["area_px"] == "480"


def test_a_sound_raster_and_a_cut_one(predict, tmp_path):
    source = write_raster(tmp_path / "a.tif", np.full((600, 600, 1), 180, np.uint8), *GRIDS["metres"])
    assert predict(source)[0] == 0
    assert json.loads((tmp_path / "out/geojson/a.geojson").read_text())["features"] == []
    source.write_bytes(source.read_bytes()[:200_000])
    status, _, error = predict(source)
    assert status == 1 and "cannot be read as a raster" in error and not list(tmp_path.rglob(".partial*"))


def figures(tmp_path, name="out"):
    [row] = rows_of(tmp_path / name / "images.csv")
    return [float(row[key]) for key in ("cracks", "length_mm", "width_max_mm")]


CLEAN = pytest.approx([1, 200, 12], rel=0.04)


@pytest.mark.parametrize("how", ["alpha and no-data", "float alpha", "alpha second", "glint", "local grid"])
def test_an_odd_raster_gives_what_the_clean_one_does(predict, barred, tmp_path, how):
    image, grid, options = barred.copy(), list(GRIDS["metres"]), {}
    alpha = np.full((90, 140, 1), 255, np.uint8)
    if "alpha" in how:
        image[60:] = alpha[60:] = 0
        image = np.dstack([image[..., : 1 if "second" in how else 3], alpha])
        image, options = (
            image / np.float32(255) if "float" in how else image,
            dict(nodata=255) if "no-data" in how else {},
        )
    elif how == "glint":
        image = image / np.float32(255)
        image[70, 70] = 900
    else:
        grid[:2] = 'LOCAL_CS["facade",UNIT["metre",1]]', (0, 3)
    source = write_raster(tmp_path / "a.tif", image, *grid, **options)
    if "alpha" in how:
        with rasterio.open(source, "r+") as file:
            file.colorinterp = [*file.colorinterp[:-1], rasterio.enums.ColorInterp.alpha]
    assert predict(source)[0] == 0 and figures(tmp_path) == CLEAN
    [[line]] = [
        each["geometry"]["coordinates"]
        for each in json.loads((tmp_path / "out/geojson/a.geojson").read_text())["features"]
    ]
    assert how != "local grid" or np.array(line)[:, 1] == pytest.approx(3 - 0.046, abs=0.002)


def test_a_world_file_gives_millimetres_if_its_unit_is_known(predict, barred, tmp_path):
    photo = save(tmp_path / "a.jpg", barred, quality=98)
    (tmp_path / "a.jgw").write_text("0.002\n0\n0\n-0.002\n500000\n5000000\n")
    assert "no unit" in predict(photo)[2]
    (tmp_path / "a.prj").write_text(rasterio.crs.CRS.from_epsg(32633).to_wkt(version="WKT1_ESRI"))
    assert predict(photo)[0] == 0 and figures(tmp_path) == CLEAN and (tmp_path / "out/geojson/a.geojson").exists()


def test_a_placeholder_grid_is_no_grid(cli, dark_model, barred, tmp_path):
    source = write_raster(tmp_path / "a.tif", barred, "EPSG:32630", (0, 0), (0.1, 0.1))
    error = cli("predict", source, "--out", tmp_path / "out", "--model", dark_model, "--mm-per-px", 2)[2]
    assert "OpenDroneMap" in error and figures(tmp_path) == CLEAN


def test_measuring_a_rasters_mask_gives_what_predict_gave(cli, predict, barred, tmp_path):
    predict(source := write_raster(tmp_path / "a.tif", barred, *GRIDS["metres"]))
    for photos in ([], ["--photos", source]):
        assert cli("measure", tmp_path / "out/masks", "--out", tmp_path / "again", "--mm-per-px", 0.2, *photos)[0] == 0
        assert figures(tmp_path, "again") == CLEAN and (tmp_path / "again/geojson/a.geojson").exists()


def test_a_model_that_needs_context_leaves_no_seam_between_windows(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(raster, "CORE", 192)
    monkeypatch.setattr(raster_tracing, "CORE", 192)
    image = cracked_concrete((384, 576), 1001)[0]
    cli(
        "predict",
        write_raster(tmp_path / "a.tif", image, *GRIDS["metres"]),
        "--out",
        tmp_path / "out",
        "--model",
        "fast",
    )
    with rasterio.open(tmp_path / "out/masks/a.tif") as file:
        windowed, whole = file.read(1) > 0, Predictor("fast").predict(image).mask
    assert (windowed ^ whole).sum() < 0.08 * whole.sum()
