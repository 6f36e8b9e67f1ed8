import math

import cv2
import numpy as np
import pytest
from helpers import load, rows_of, save
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from shapes import make_shape
from skimage import morphology

from mmcrack import InputError, measure_mask
from mmcrack.measure.marker import marker_image
from mmcrack.measure.skeleton import thin

UNIT = st.floats(0, 1)
KINDS = pytest.mark.parametrize("kind", ["bar", "arc", "wave", "branch"])
SHAPE = dict(width=st.floats(3, 40), degrees=st.floats(0, 180) | st.sampled_from([45, 90, 135]), offset=UNIT, bend=UNIT)


@KINDS
@given(**SHAPE)
def test_length_and_width_of_drawn_shapes(kind, width, degrees, offset, bend):
    shape = make_shape(kind, width, degrees, offset, bend)
    [crack] = measure_mask(shape.inset() > 0)
    assert crack.length_px == pytest.approx(shape.length, rel=0.02)
    headings = [degrees, degrees + 45 * bend] if kind == "branch" else [degrees] if kind == "bar" else []
    on_the_grid = any(abs(math.remainder(heading, 45)) < 1 for heading in headings)
    assert crack.width_mean_px == pytest.approx(width, abs=max(0.05 * width, on_the_grid))
    assert crack.width_mean_px - 0.5 <= crack.width_p95_px <= crack.width_max_px < width + 1.2, "junctions are left out"
    assert crack.branches == (3 if kind == "branch" else 1)
    if kind == "bar":
        assert abs(math.remainder(crack.direction_deg - degrees, 180)) < 1


@KINDS
@settings(max_examples=12)
@given(**SHAPE, blur=st.floats(0.6, 1.3), seed=st.integers(0, 999))
def test_width_is_refined_on_a_blurred_noisy_photograph(kind, width, degrees, offset, bend, blur, seed):
    inset = make_shape(kind, width, degrees, offset, bend).inset()
    grey = cv2.GaussianBlur(170 - 110 * np.clip(inset + 0.5, 0, 1), (0, 0), blur)
    grey += np.random.default_rng(seed).normal(0, 5, grey.shape)
    [crack] = measure_mask(inset > -1, np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3))
    assert crack.width_method == "photo" and crack.width_mean_px == pytest.approx(width, abs=0.3)


def photographed(tilt, spin):
    """A wall at 2 px per mm, with a 100 mm marker and a crack of 300 x 5 mm, seen from `tilt` degrees off square."""
    wall, crack = np.full((900, 1200), 170, np.uint8), np.zeros((900, 1200), np.uint8)
    wall[180:444, 200:464] = marker_image(33)  # 198 px across the black square
    crack[600:610, 400:1000] = 255
    wall[crack > 0] = 40
    rotation = cv2.Rodrigues(np.radians(tilt) * np.array([np.cos(spin), np.sin(spin), 0]))[0]
    rotation = cv2.Rodrigues(np.array([0, 0, spin / 7]))[0] @ rotation
    camera = np.array([[1500, 0, 650], [0, 1500, 550], [0, 0, 1]])
    view = camera @ np.column_stack([rotation[:, :2], [0, 0, 1700] - rotation[:, :2] @ [600, 450]])
    wall, crack = (
        cv2.warpPerspective(layer, view, (1300, 1100), borderMode=cv2.BORDER_REPLICATE) for layer in (wall, crack)
    )
    grey = cv2.GaussianBlur(wall, (0, 0), 0.8) + np.random.default_rng(0).normal(0, 3, wall.shape)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3), (crack > 127) | (wall < 100)


@settings(max_examples=10)
@given(spin=st.floats(0, 2 * np.pi))
def test_a_marker_seen_at_30_degrees_gives_the_scale_and_is_no_crack(spin):
    image, mask = photographed(30, spin)
    [crack] = measure_mask(mask, image, marker_mm=99)
    assert crack.length_mm == pytest.approx(300, rel=0.03)
    assert (crack.width_mean_mm, crack.area_mm2) == pytest.approx((5, 1500), rel=0.05)


def test_without_its_marker_a_picture_says_so_and_stays_in_pixels(cli, dark_model, barred, tmp_path):
    with pytest.warns(UserWarning, match="No marker"):
        assert measure_mask(barred[..., 0] < 100, barred, marker_mm=50)[0].length_mm is None
    save(tmp_path / "in/plain.png", barred)
    save(tmp_path / "in/marked.png", photographed(20, 1)[0])
    assert cli("predict", tmp_path / "in", "--out", tmp_path / "out", "--model", dark_model, "--marker-mm", 99)[0] == 0
    marked, plain = rows_of(tmp_path / "out/images.csv")
    assert (marked["cracks"], float(marked["length_mm"])) == ("1", pytest.approx(300, rel=0.03))
    assert "No marker" in plain["message"] and plain["length_mm"] == ""


def test_the_marker_prints_at_its_true_size(cli, tmp_path):
    assert cli("marker", "--mm", 77, "--out", tmp_path / "marker.png")[0] == 0
    page = load(tmp_path / "marker.png").astype(np.uint8) * 255
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    side_px = cv2.contourArea(detector.detectMarkers(page)[0][0]) ** 0.5
    with Image.open(tmp_path / "marker.png") as image:
        assert side_px / image.info["dpi"][0] * 25.4 == pytest.approx(77, abs=0.2)


def test_odd_masks_give_sensible_rows():
    assert measure_mask(np.zeros((9, 9))) == []
    [dot] = measure_mask(np.pad([[1]], 4))
    assert (dot.length_px, dot.width_max_px, dot.area_px, dot.too_fine) == pytest.approx((1, 1, 1, True), abs=0.05)
    [full] = measure_mask(np.ones((60, 200)), mm_per_px=0.5)
    assert (full.length_mm, full.width_mean_mm, full.area_mm2) == pytest.approx((100, 30, 3000), rel=0.02)
    y, x = np.indices((200, 200))
    [ring] = measure_mask(np.abs(np.hypot(x - 100, y - 100) - 70) < 4)
    assert (ring.length_px, ring.width_mean_px, ring.branches) == pytest.approx((140 * np.pi, 8, 1), rel=0.02)
    [leaving] = measure_mask(np.abs(y - 60 - 0.43 * x) < 5 * math.hypot(1, 0.43))
    assert (leaving.length_px, leaving.width_mean_px) == pytest.approx((200 * math.hypot(1, 0.43), 10), rel=0.02)


def test_the_widest_place_is_found_and_a_pinhole_adds_no_length():
    y, x = np.indices((60, 300))
    mask = np.abs(y - 30) < 4.5 + 4 * np.exp(-(((x - 210) / 70) ** 2))
    mask[30, 50] = False
    [crack] = measure_mask(mask)
    assert (crack.widest_x, crack.widest_y) == pytest.approx((210, 30), abs=8)
    assert (crack.width_max_px, crack.length_px, crack.branches) == pytest.approx((17, 300, 1), abs=1)


@given(st.integers(0, 9999), st.sampled_from([0, 1, 3]), st.floats(-1, 1.5))
def test_any_mask_is_thinned_as_scikit_image_does_and_all_of_it_is_measured(seed, smoothing, cut):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(50, 70)), smoothing)
    mask = np.pad(field > cut * field.std(), 1)
    assert np.array_equal(thin(mask.astype(np.uint8)), np.flatnonzero(morphology.thin(mask)))
    cracks = measure_mask(mask, np.dstack([np.where(mask, 50, 200).astype(np.uint8)] * 3), 0.1)
    assert sum(crack.area_px for crack in cracks) == mask.sum()
    assert all(0 < crack.length_mm < 999 and 0 < crack.width_mean_mm < 9 for crack in cracks)
    widths = [crack.width_max_mm for crack in cracks]
    assert widths == sorted(widths, reverse=True)


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf])
def test_a_scale_must_be_a_positive_number(scale):
    with pytest.raises(InputError):
        measure_mask(np.eye(5), mm_per_px=scale)


def test_the_command_measures_masks_from_anywhere(cli, barred, tmp_path):
    save(tmp_path / "masks/wall_mask.png", ndimage.binary_dilation(barred[..., 0] < 100))
    save(tmp_path / "photos/wall.png", barred)
    call = ["measure", tmp_path / "masks", "--out", tmp_path, "--mm-per-px", 0.1, "--width-classes", "0.3,0.7"]
    for more, width, grade in (([], 0.8, "0.7 mm and over"), (["--photos", tmp_path / "photos"], 0.6, "0.3 to 0.7 mm")):
        assert cli(*call, *more)[0] == 0
        [row] = rows_of(tmp_path / "cracks.csv")
        assert (float(row["width_mean_mm"]), row["width_class"]) == (pytest.approx(width, abs=0.02), grade)


def test_the_command_never_takes_a_bright_background_for_crack(cli, barred, tmp_path):
    call = ["measure", save(tmp_path / "a.png", barred), "--out", tmp_path / "out"]
    assert cli(*call)[0] == 1
    assert "No pixel has the crack value 7" in cli(*call, "--crack-value", 7)[2]
    assert cli(*call, "--crack-value", 20)[0] == 0 and rows_of(tmp_path / "out/cracks.csv")[0]["area_px"] == "600"


def line_photo(width, blur=0.8, darkness=0.88, pore=0, brush=None):
    """A level line drawn at eight times the size, and a mask that is `brush` pixels wide."""
    y, x = np.indices((640, 3200)) / 8
    dark = (np.abs(y - 40.2) < width / 2) | (np.hypot(x - 200, y - 40) < pore / 2)
    cover = cv2.resize(dark.astype(float), (400, 80), interpolation=cv2.INTER_AREA)
    grey = 170 * (1 - darkness * cv2.GaussianBlur(cover, (0, 0), blur)) + np.random.default_rng(0).normal(
        0, 3, cover.shape
    )
    mask = (
        cv2.dilate(np.uint8(cover > 0.05), np.ones((3, 3))) if brush is None else np.abs(y - 42)[::8, ::8] < brush / 2
    )
    return mask, np.dstack([np.uint8(grey.clip(0, 255))] * 3)


@settings(max_examples=10)
@given(width=st.sampled_from([0.375, 0.5, 0.75, 1, 1.25]), blur=st.floats(0.5, 1.3))
def test_a_crack_finer_than_the_blur_is_read_by_the_light_it_takes(width, blur):
    [crack] = measure_mask(*line_photo(width, blur))
    assert abs(crack.width_mean_px - width) < 0.15 < crack.width_uncertainty_px and crack.too_fine


@pytest.mark.parametrize("has_photo", [True, False])
def test_a_pore_is_not_the_greatest_width(has_photo):
    mask, image = line_photo(4, pore=20)
    [crack] = measure_mask(mask, image, 0.1) if has_photo else measure_mask(image[..., 0] < 95, mm_per_px=0.1)
    assert crack.width_max_mm == pytest.approx(0.4, rel=0.15)


@pytest.mark.parametrize("width", [1, 2, 6])
def test_a_generous_mask_changes_no_width(width):
    [tight], [rough] = measure_mask(*line_photo(width)), measure_mask(*line_photo(width, brush=15))
    assert rough.width_max_px == pytest.approx(tight.width_max_px, abs=0.1)


def test_a_mask_on_a_surface_with_no_line_keeps_its_own_width():
    [crack] = measure_mask(*line_photo(2, darkness=0, brush=15))
    assert (crack.width_method, crack.width_mean_px) == ("mask", pytest.approx(15, abs=0.5))


def test_closed_cells_are_one_network_with_their_area():
    mask = np.zeros((260, 360), bool)
    for step in range(0, 301, 100):
        mask[30:233, 30 + step : 33 + step] = mask[30 + min(step, 200) : 33 + min(step, 200), 30:333] = True
    [crack] = measure_mask(mask, mm_per_px=2)
    assert (crack.pattern, crack.network_area_mm2) == ("network", pytest.approx(600 * 400, rel=0.02))
    assert measure_mask(mask[:, :100])[0].pattern == "branched"


def test_probabilities_are_not_taken_for_a_mask():
    with pytest.raises(InputError, match="probabilities"):
        measure_mask(np.full((9, 9), 0.01))


@pytest.mark.parametrize("degrees", range(0, 90, 15))
def test_a_marker_on_its_cut_out_paper_is_found(degrees):
    paper = np.pad(marker_image(20), 10, constant_values=255)
    placing = cv2.getRotationMatrix2D((90, 90), degrees, 1) + np.array([[0, 0, 110], [0, 0, 110]])
    image = np.dstack([cv2.warpAffine(paper, placing, (1600, 1200), borderValue=(120,))] * 3)
    mask = np.pad(np.ones((5, 240), bool), ((600, 595), (600, 760)))
    assert measure_mask(mask, image, marker_mm=60)[0].length_mm == pytest.approx(120, rel=0.03)


def test_markers_that_disagree_give_no_scale():
    image = np.full((500, 700), 170, np.uint8)
    image[40:120, 40:120], image[200:440, 400:640] = marker_image(10), marker_image(30, 3)
    with pytest.warns(UserWarning, match="different sizes"):
        measure_mask(image < 0, np.dstack([image] * 3), marker_mm=50)
