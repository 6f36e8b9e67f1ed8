import itertools
import shutil

import numpy as np
import pytest
import torch
from helpers import load, save
from hypothesis import given
from hypothesis import strategies as st
from mmengine.registry import init_default_scope
from mmseg.registry import DATASETS

from mmcrack import InputError
from mmcrack.apis.config import load_config
from mmcrack.datasets import label_styles
from mmcrack.datasets.layouts import SHARES, find_pairs, hashed_split
from mmcrack.datasets.sampler import SeededSampler
from mmcrack.datasets.transforms import LoadCrackMask, LoadPhoto, RandomCrackCrop
from mmcrack.synthetic.scenes import cracked_concrete

init_default_scope("mmseg")
PUBLISHED = {
    "TUT": ("{part}_img/{n}.jpg", "{part}_lab/{n}.png", ["train", "val", "test"]),
    "DeepCrack": ("{part}_img/{n}-{crop}.jpg", "{part}_lab/{n}-{crop}.png", ["train", "test"]),
    "Crack500": ("{part}crop/{n}_{crop}.jpg", "{part}crop/{n}_{crop}.png", ["train", "val", "test"]),
    "CrackMap": ("images/{n} ({crop}).png", "masks/{n} ({crop}).png", ["all"]),
    "CrackLS315": ("CrackLS315/{n}-{crop}.jpg", "CrackLS315_gt/{n}-{crop}.bmp", ["all"]),
    "CRKWH100": ("CRKWH100/{n}.png", "CRKWH100_gt/{n}.bmp", ["all"]),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_layouts_split_without_parting_a_photograph(tmp_path, name):
    *patterns, parts = PUBLISHED[name]
    files = [
        [tmp_path / p.format(part=part, n=f"{part}{n:02}", crop=crop) for p in patterns]
        for part in parts
        for n in range(40)
        for crop in (1, 2)
    ]
    for path in np.ravel(files):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    splits = {split: find_pairs(name, tmp_path, split) for split in SHARES}
    assert sorted(pair for pairs in splits.values() for pair in pairs) == sorted(set(map(tuple, files)))
    photographs = [{pair[0].stem.split("-")[0].split(" ")[0] for pair in pairs} for pairs in splits.values()]
    assert sum(map(len, photographs)) == len(set.union(*photographs))
    assert find_pairs(name, tmp_path, "trainval") == splits["train"] + splits["val"]
    if "test" in parts:
        assert all(picture.stem.startswith("test") for picture, _ in splits["test"])


def test_hashed_splits_have_their_shares_and_never_change():
    drawn = [hashed_split(str(n), SHARES) for n in range(5000)]
    assert [drawn.count(split) / 500 for split in ("train", "val", "test")] == pytest.approx([7, 1, 2], abs=0.2)
    # SHA-256 of "abc" starts ba7816bf8f01cfea.
    assert hashed_split("abc", dict.fromkeys("0123456789", 1)) == str(0xBA7816BF8F01CFEA % 10)


@pytest.mark.parametrize("empty_folders", [False, True])
def test_a_missing_set_says_what_is_expected_and_where_to_get_it(cli, tmp_path, empty_folders):
    for folder in ("train_img", "train_lab") * empty_folders:
        (tmp_path / folder).mkdir()
    status, _, error = cli("train", "scrwkv_4l_tut", "--data-root", tmp_path, "--work-dir", tmp_path / "run")
    assert status == 2 and "val_lab/x.png" in error and "github.com/Karl1109/TUT" in error


def training_set(root):
    return DATASETS.build(load_config("scrwkv_4l_tut", data_root=root).train_dataloader.dataset)


@pytest.mark.parametrize("convert", [lambda mask: mask // 255, lambda mask: np.dstack([mask] * 3)], ids=["0/1", "RGB"])
def test_masks_train_alike(data_root, tmp_path, convert):
    other = shutil.copytree(data_root, tmp_path / "other")
    for path in other.glob("*_lab/*"):
        save(path, convert(load(path)))
    expected, actual = (training_set(root)[0]["data_samples"].gt_sem_seg.data for root in (data_root, other))
    assert expected.unique().tolist() == [0, 1] and torch.equal(actual, expected)


def test_bad_labels_stop_training_before_it_starts(data_root, tmp_path):
    root = shutil.copytree(data_root, tmp_path / "other")
    for path in root.glob("train_lab/*"):
        save(path, load(path) * 0)
    with pytest.raises(InputError, match="All 6 masks"):
        training_set(root)
    save(root / "train_lab/002.png", np.zeros((5, 5), np.uint8))
    with pytest.raises(InputError, match=r"002\.png is for 5 x 5"):
        training_set(root)


@given(st.integers(0, 9999))
def test_a_crop_keeps_its_label_on_the_crack(seed):
    np.random.seed(seed)
    label = np.zeros((70, 300), np.uint8)
    label[20:40, 200:260] = 1
    crop = RandomCrackCrop(48, near_crack=1)(dict(img=np.dstack([label * 255] * 3), gt_seg_map=label))
    assert crop["gt_seg_map"].any() and ((crop["img"][..., 0] > 127) != crop["gt_seg_map"]).mean() < 0.01


@given(st.integers(0, 9999))
def test_a_crop_on_the_pixel_grid_blends_no_pixels(seed):
    np.random.seed(seed)
    label = (np.random.random((41, 70)) < 0.1).astype(np.uint8)
    crop = RandomCrackCrop(32, scale=None)(dict(img=np.dstack([label * 255] * 3), gt_seg_map=label))
    assert np.array_equal(crop["img"][..., 0], crop["gt_seg_map"] * 255)


@given(st.integers(0, 9999))
def test_an_upright_crop_keeps_a_label_on_the_same_side_of_its_crack(seed):
    np.random.seed(seed)
    image, label = np.zeros((90, 90, 3), np.uint8), np.zeros((90, 90), np.uint8)
    image[45, 45], label[45, 44] = 255, 1
    crop = RandomCrackCrop(32, scale=None, near_crack=1, upright=True)(dict(img=image, gt_seg_map=label))
    assert (np.argwhere(crop["gt_seg_map"]) - np.argwhere(crop["img"][..., 0])).tolist() == [[0, -1]]


def test_pictures_are_drawn_by_their_area_of_crack(tmp_path):
    for name, rows in enumerate((0, 1, 3)):
        save(tmp_path / f"train_img/{name}.png", np.zeros((10, 10, 3), np.uint8))
        save(tmp_path / f"train_lab/{name}.png", np.pad(np.full((rows, 10), 255, np.uint8), ((0, 10 - rows), (0, 0))))
    drawn = list(itertools.islice(SeededSampler(training_set(tmp_path), by_crack_area=0.5, seed=0), 6000))
    assert np.bincount(drawn) / 6000 == pytest.approx((1 / 3 + np.array([0, 0.25, 0.75])) / 2, abs=0.02)


@pytest.mark.parametrize(("loader", "key"), [(LoadPhoto, "img"), (LoadCrackMask, "gt_seg_map")])
def test_a_loader_keeps_what_fits_and_hands_out_copies(data_root, tmp_path, loader, key):
    root = shutil.copytree(data_root, tmp_path / "other")
    first, second = (dict(img_path=str(p), seg_map_path=str(m)) for p, m in find_pairs("TUT", root, "val"))
    expected = loader()(dict(first))[key]
    cached = loader(cache_mb=1.5e-6 * expected.nbytes)
    for item in (first, second):
        cached(dict(item))[key][:] = 7
    shutil.rmtree(root)
    assert np.array_equal(cached(first)[key], expected)
    with pytest.raises(InputError):
        cached(second)


def test_a_loose_outline_keeps_only_the_dark_crack():
    image, crack = cracked_concrete((96, 96), seed=0)
    loose = label_styles.grow(crack, 5)
    label = label_styles.outline(image, loose)
    assert (
        label_styles.grow(crack, 1)[label == 1].mean() > 0.85
        and (label == 1)[crack].mean() > 0.7
        and (label[crack] > 0).all()
    )


@pytest.mark.parametrize("kind", load_config("edge_open").kinds)
def test_each_kind_of_painted_crack_is_darker_than_the_surface_beside_it(kind):
    cfg = load_config("edge_open").train_dataloader.dataset
    chances = dict(tiles=0.2, masonry=0.3, relief=0.3, second_material=0.3, crack=1, clutter=0.5)
    cfg.sources = {"generated": dict(weight=1, paint=chances), "absent": dict(weight=0)}
    cfg.pipeline[0].size, cfg.pipeline[1].kinds = 160, {kind: 1}
    np.random.seed(0)
    dataset, darker = DATASETS.build(cfg), []
    photo, mask = cracked_concrete((160, 160), 0)
    dataset.draw = lambda role=None, draw=dataset.draw: (
        dict(img=photo, gt_seg_map=np.uint8(mask)) if role == "cracks" else draw(role)
    )
    for index in range(15):
        item = dataset[index]
        grey, crack = item["inputs"].float().mean(0).numpy(), item["data_samples"].gt_sem_seg.data[0].numpy() == 1
        darker.append(crack.any() and grey[crack].mean() < grey[label_styles.grow(crack, 3) & ~crack].mean())
    assert np.mean(darker) >= 0.8


def test_the_root_of_a_mix_holds_the_folder_that_it_is_scored_on(tmp_path):
    cfg = load_config("edge_open", data_root=tmp_path)
    roots = [cfg[f"{part}_dataloader"].dataset.data_root for part in ("train", "val")]
    assert roots == [str(tmp_path), str(tmp_path / "CrackSC")]
