import subprocess
import sys

import cv2
import numpy as np
import pytest
from helpers import save
from hypothesis import given
from hypothesis import strategies as st

from mmcrack import InputError, Predictor, zoo
from mmcrack.inference.masking import confidence_map
from mmcrack.inference.runtime import ModelInfo
from mmcrack.inference.tiling import predict_tiled, spans
from mmcrack.synthetic.canvas import Canvas
from mmcrack.synthetic.crack_shapes import network
from mmcrack.synthetic.cracks import add_crack
from mmcrack.synthetic.scenes import cracked_concrete
from mmcrack.synthetic.surfaces import plain_surface
from mmcrack.synthetic.weathered_cracks import paint_cracks


def to_mask(probability, threshold, image=None):
    image = np.full((*probability.shape, 3), 180, np.uint8) if image is None else image
    return confidence_map(probability, image, threshold, ModelInfo.calibration) > 0


@pytest.fixture(scope="module", params=list(zoo.TERMS))
def bundled(request):
    return Predictor(request.param)


@given(st.integers(1, 30_000), st.sampled_from([320, 640, 1024]))
def test_tiles_are_even_and_cover_everything(length, tile):
    sizes = [span.stop - span.start for span in spans(length, tile, 96)]
    assert max(sizes) <= tile and max(sizes) - min(sizes) <= 64
    assert sum(sizes) - 96 * (len(sizes) - 1) == length


@given(st.integers(1, 900), st.integers(1, 900))
def test_blending_leaves_a_pixelwise_function_as_it_is(height, width):
    image = np.random.default_rng(0).random((height, width, 1), np.float32)
    assert np.abs(predict_tiled(image, lambda tile: tile[..., 0], 320, 32, 2) - image[..., 0]).max() < 1e-6


def test_tiles_that_disagree_leave_no_seam():
    levels = iter([0.0, 1.0])
    blended = predict_tiled(np.zeros((9, 500, 3)), lambda tile: np.full(tile.shape[:2], next(levels)), 330, 96)
    assert np.ptp(blended) == 1 and np.abs(np.diff(blended)).max() < 0.02


def test_a_faint_stretch_joins_a_crack_and_specks_go():
    probability = np.zeros((60, 200), np.float32)
    probability[9:14, 10:190] = 0.35
    probability[10:13, 10:60] = probability[10:13, 120:190] = 0.99
    probability[30:36, 30:36] = 0.99  # a speck
    probability[50:52, 10:190] = 0.35  # faint all along
    mask = to_mask(probability, 0.5)
    assert mask[11, 10:190].all() and mask[:, 30].sum() == 3 and not mask[20:].any()


def test_a_bundled_model_finds_a_crack(bundled):
    image, truth = cracked_concrete((300, 400), seed=1001)
    result = bundled.predict(image)
    assert (result.probability.dtype, result.mask.dtype) == (np.float32, bool)
    assert 2 * (result.mask & truth).sum() / (result.mask.sum() + truth.sum()) > 0.75


def test_a_crack_100_pixels_wide_is_found(bundled):
    image, truth = (cv2.resize(a.astype(np.uint8), None, fx=5, fy=5) for a in cracked_concrete((200, 260), 1002, 20))
    assert bundled.predict(image).mask[truth > 0].mean() > 0.8


def test_a_hairline_in_a_12_megapixel_photograph_is_found():
    patch = plain_surface((756, 1008), np.random.default_rng(1003), grain=0.03)
    image, place = np.tile(patch.pixels(), (4, 4, 1)), np.s_[756:1512, 1008:2016]
    canvas = Canvas(patch.image, patch.label, patch.rng)
    add_crack(canvas, width=1.2, depth=0.45)
    image[place] = canvas.pixels()
    near = cv2.dilate(Predictor().predict(image).mask.view(np.uint8), np.ones((5, 5)))
    assert near[place][canvas.label == 1].mean() > 0.8 and near.mean() < 0.005


@pytest.mark.parametrize("level", [0, 128, 255, None])
def test_a_blank_or_sound_surface_has_no_cracks(bundled, level):
    crack_free = plain_surface((300, 301), np.random.default_rng(1004), grain=0.05).pixels()
    result = bundled.predict(crack_free if level is None else np.full_like(crack_free, level))
    assert not result.mask.any() and result.measure() == [] and np.isfinite(result.probability).all()


@pytest.mark.parametrize("shape", [(1, 7), (23, 17), (40, 20_000), (259, 1031)])
def test_any_size(shape):
    image = np.random.default_rng(0).integers(150, 190, (*shape, 3), np.uint8)
    result = Predictor().predict(image)
    assert result.mask.shape == shape and 0 < result.probability.mean() < 0.1


@pytest.mark.parametrize("array", [np.zeros((9, 9)), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)])
def test_a_wrong_array_is_explained(array):
    with pytest.raises(InputError, match="RGB uint8"):
        Predictor().predict(array)


def test_a_wrong_model_is_explained(tmp_path):
    with pytest.raises(InputError, match="open, fast"):
        Predictor("opne")
    (tmp_path / "best.pth").write_bytes(b"weights")
    with pytest.raises(InputError, match="mmcrack export"):
        Predictor(tmp_path / "best.pth")


def test_a_picture_of_one_pixel_is_blank():
    assert Predictor().predict(np.full((1, 1, 3), 170, np.uint8)).mask.tolist() == [[False]]


def test_a_crack_is_found_in_a_thumbnail():
    predictor = Predictor()
    for seed in range(5):
        image, crack = cracked_concrete((96, 96), seed)
        assert predictor.predict(image).mask[crack].mean() > 0.6


def test_the_bundled_models_are_small_and_state_their_terms(cli):
    assert "non-commercial research" in cli("list")[1]
    for name, terms in zoo.TERMS.items():
        limit = dict(open=26e6, fast=2e6, scrwkv=6e6)[name]
        assert all(0 < zoo.resolve(name, suffix).stat().st_size < limit for suffix in (".onnx", ".safetensors", ".md"))
        assert Predictor(name).model.info.terms == terms


def test_the_field_half_loads_no_training_library_and_opens_no_socket(tmp_path):
    image, mask = cracked_concrete((80, 80), 0)
    photo, masks = save(tmp_path / "a.png", image), save(tmp_path / "masks/a.png", mask).parent
    script = """
import contextlib, os, sys
sockets = []
watched = ("socket.connect", "socket.sendto", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in watched and sockets.append(event))
opted_out = []
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def note_import(event, details):
    if event == "import" and details[0] == "onnxruntime":
        opted_out.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note_import)
from mmcrack.cli import main
photo, masks, out = sys.argv[1:]
assert main(["predict", photo, "--out", out]) == main(["measure", masks, "--out", out + "2"]) == 0
assert main(["report", out, "--export", "xlsx", "dxf"]) == main(["compare", out, out, "--out", out]) == 0
import mmcrack.cli.review
assert main(["score", out + "/masks", masks]) == main(["list"]) == 0
for call in (["--help"], ["train", "--help"]):
    with contextlib.suppress(SystemExit):
        main(call)
assert not sockets and not {"torch", "mmengine", "mmseg", "mmcv"} & set(sys.modules)
assert opted_out == ["1"], "its own sockets are out of sight here, so it must be told before it loads"
"""
    subprocess.run([sys.executable, "-c", script, photo, masks, tmp_path / "out"], check=True)


@pytest.mark.parametrize(
    ("second", "is_visible", "count"),
    [
        (np.s_[50:53, 112:200], False, 1),  # lined up, across a short gap
        (np.s_[50:53, 145:230], False, 2),  # across a long one
        (np.s_[50:53, 145:230], True, 1),  # unless the photograph shows the line
        (np.s_[60:63, 20:110], False, 2),  # side by side
    ],
)
def test_pieces_are_joined_where_they_line_up_or_the_photograph_shows_the_line(second, is_visible, count):
    probability, image = np.zeros((120, 240), np.float32), np.full((120, 240, 3), 180, np.uint8)
    probability[50:53, 10:100] = probability[second] = 0.99
    image[50:53, 10 : 230 if is_visible else 100] = 150
    assert cv2.connectedComponents(to_mask(probability, 0.5, image).view(np.uint8))[0] - 1 == count


def test_confidence_rises_with_length_and_strength_and_a_pit_is_no_crack():
    probability = np.zeros((400, 512), np.float32)
    probability[10:13, 10:400] = probability[110:113, 10:90] = probability[330:380, 20:80] = 0.99
    probability[210:213, 10:400] = 0.7
    levels = confidence_map(probability, np.zeros((400, 512, 3), np.uint8), 0.5, ModelInfo.calibration)
    long, short, faint, pit = levels[[11, 111, 211, 350], 50]
    assert long > max(short, faint) and min(short, faint) > 127 and pit == 0


@pytest.mark.parametrize("name", ["open", "fast"])
def test_a_network_of_cracks_is_found_whole_as_one_row(name):
    canvas = plain_surface((400, 400), np.random.default_rng(1007), grain=0.03)
    paint_cracks(canvas, network(canvas), 3, boldness=0.7)
    result = Predictor(name).predict(canvas.pixels())
    longest = max(result.measure(), key=lambda crack: crack.length_px)
    assert cv2.dilate(result.mask.view(np.uint8), np.ones((3, 3)))[canvas.label == 1].mean() > 0.95
    assert longest.pattern == "network" and longest.confidence > 0.8


def test_the_model_that_is_gone_says_what_to_use(cli, tmp_path):
    status, _, error = cli(
        "predict", save(tmp_path / "a.png", np.zeros((9, 9, 3), np.uint8)), "--out", tmp_path, "--model", "general"
    )
    assert status == 2 and "`open`" in error and "`fast`" in error


def test_a_light_install_says_what_a_training_command_needs(cli, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "mmcrack.apis.train", None)
    with pytest.raises(SystemExit) as stopped:
        cli("train", "edge_open")
    assert stopped.value.code == 2 and "full install" in capsys.readouterr().err
