import json

import numpy as np
import pytest
from helpers import rows_of, save
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.morphology import skeletonize

from mmcrack.scoring import count_image, published_map, summarize
from mmcrack.scoring.outputs import flatten


def random_pair(rng):
    field = ndimage.gaussian_filter(rng.normal(size=(30, 41)), 2) * 8
    return (255 / (1 + np.exp(2 - 3 * field - rng.normal(size=field.shape)))).astype(np.uint8), field > 0.8


def f1(marked, label):
    return 2 * (marked & label).sum() / (marked.sum() + label.sum())


def miou(marked, label):
    return np.mean([(a & b).sum() / (a | b).sum() for a, b in ((marked, label), (~marked, ~label))])


def each(function, masks):
    return np.stack([function(mask) for mask in masks])


def within(masks, radius):
    return each(lambda mask: (ndimage.distance_transform_edt(~mask) <= radius) & mask.any(), masks)


@given(st.integers(0, 9999))
def test_every_score_is_its_plain_definition(seed):
    rng = np.random.default_rng(seed)
    maps, g = map(np.stack, zip(*(random_pair(rng) for _ in range(3)), strict=True))
    scores = flatten(summarize([count_image("x", *pair) for pair in zip(maps, g, strict=True)]))
    p, cuts = maps > 127, [maps / 255 > t / 100 for t in range(100)]
    f1s, mious = (np.array([list(map(score, cut, g)) for cut in cuts]) for score in (f1, miou))
    sp, sg = each(skeletonize, p), each(skeletonize, g)
    expected = {
        "pooled/precision": g[p].mean(),
        "pooled/recall": p[g].mean(),
        "pooled/f1": f1(p, g),
        "pooled/iou": (p & g).sum() / (p | g).sum(),
        "pooled/miou": miou(p, g),
        "pooled/global_accuracy": (p == g).mean(),
        "pooled/class_accuracy": (p[g].mean() + (~p)[~g].mean()) / 2,
        "pooled/ods": max(f1(cut, g) for cut in cuts),
        "pooled/ois": f1s.max(0).mean(),
        "published/ods": f1s.mean(1).max(),
        "published/ois": f1s.max(0).mean(),
        "published/precision": g[cuts[0]].mean(),
        "published/recall": cuts[0][g].mean(),
        "published/f1": f1(cuts[0], g),
        "published/miou": mious.mean(1).max(),
        "tolerant/f1": 2 / (1 / within(g, 2)[p].mean() + 1 / within(p, 2)[g].mean()),
        "centerline/cl_dice": 2 / (1 / g[sp].mean() + 1 / p[sg].mean()),
        "centerline/cl_iou": (sg & within(sp, 4)).sum() / (sg.sum() + (sp & ~within(sg, 4)).sum()),
    }
    assert scores == pytest.approx(expected, abs=1e-12)


def test_bytes_and_floats_score_alike():
    prediction, label = random_pair(np.random.default_rng(0))
    assert summarize([count_image("x", prediction / 255, label)]) == summarize([count_image("x", prediction, label)])


def test_empty_masks_never_give_nan():
    empty, line = np.zeros((9, 9), bool), np.eye(9, dtype=bool)
    agreed = summarize([count_image("x", empty * 1.0, empty)])
    assert (agreed["pooled"]["f1"], agreed["pooled"]["miou"], agreed["pooled"]["precision"]) == (1, 1, 0)
    for marked, label in ((line, empty), (empty, line)):
        scores = flatten(summarize([count_image("x", marked * 1.0, label)]))
        assert scores["pooled/f1"] == scores["centerline/cl_dice"] == 0 and all(0 <= v <= 1 for v in scores.values())
        assert scores["pooled/miou"] < 0.5, "a class that is absent stays in the mean"


def test_the_share_of_sound_images_marked():
    empty, line = np.zeros((9, 9), bool), np.eye(9, dtype=bool)
    pairs = [(line, empty), (empty, empty), (empty, empty), (empty, empty), (line, line)]
    assert summarize([count_image("x", marked * 1.0, label) for marked, label in pairs])["crack_free"]["marked"] == 0.25


def test_the_published_map_of_a_sound_image_is_empty():
    assert published_map(np.array([-9.0, -2.0])).tolist() == [0, 0]
    assert published_map(np.array([-9.0, 10.0, 50.0])).tolist() == [0, 51, 255]


def test_the_command_pairs_by_stem_and_reads_0_1_predictions(cli, tmp_path):
    label = np.eye(20, dtype=np.uint8)
    save(tmp_path / "p/=a.png", label * (np.arange(20) < 10).astype(np.uint8))
    save(tmp_path / "l/=a_mask.BMP", label * 255)
    status, out, _ = cli("score", tmp_path / "p", tmp_path / "l", "--json", "--out", tmp_path / "out")
    assert status == 0 and json.loads(out)["pooled"]["recall"] == 0.5
    assert rows_of(tmp_path / "out/per_image.csv")[0]["image"] == "'=a.png"
    assert len(rows_of(tmp_path / "out/pr_curve.csv")) == 100 and (tmp_path / "out/pr_curve.png").exists()

    save(tmp_path / "l/b.png", label)
    status, out, error = cli("score", tmp_path / "p", tmp_path / "l", "--json")
    assert (status, out) == (2, "") and "No prediction" in error and "b.png" in error
    save(tmp_path / "p/b.png", label[:9])
    assert "20 x 9" in cli("score", tmp_path / "p", tmp_path / "l")[2]


def test_a_faint_map_among_maps_is_not_a_mask_and_floats_must_be_probabilities(cli, tmp_path):
    line = np.eye(20, dtype=np.uint8)
    for name, prediction, label in (("a", line * 200 + 3, line), ("b", line * 0 + 1, line * 0)):
        save(tmp_path / f"p/{name}.png", prediction)
        save(tmp_path / f"l/{name}.png", label)
    assert "--kind" in cli("score", tmp_path / "p", tmp_path / "l")[2]
    assert (
        json.loads(cli("score", tmp_path / "p", tmp_path / "l", "--json", "--kind", "probabilities")[1])["pooled"]["f1"]
        == 1
    )
    (tmp_path / "p/a.png").unlink()
    save(tmp_path / "p/a.tif", line * np.float32(200) + 3)
    assert "not probabilities" in cli("score", tmp_path / "p", tmp_path / "l")[2]
    (tmp_path / "p/b.png").unlink()
    for name, mask in (("a", line), ("b", line * 0)):
        save(tmp_path / f"p/{name}.tif", mask * np.float32(255))
    assert json.loads(cli("score", tmp_path / "p", tmp_path / "l", "--json")[1])["pooled"]["f1"] == 1


def test_pictures_in_sub_folders_are_scored_too(cli, tmp_path):
    line = np.eye(20, dtype=np.uint8) * 255
    for name, prediction in (("a", line), ("pier/a", line * 0)):
        save(tmp_path / f"p/{name}.png", prediction)
        save(tmp_path / f"l/{name}.png", line)
    assert json.loads(cli("score", tmp_path / "p", tmp_path / "l", "--json")[1])["pooled"]["recall"] == 0.5
