import base64
import io
import json
import re
import shutil
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import load, save, save_turned
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask
from scipy import ndimage

from mmcrack import InputError, Predictor
from mmcrack.apis.config import load_config
from mmcrack.labels.formats.labelme import read_labelme, write_labelme
from mmcrack.labels.shapes import Annotation, Shape, draw
from mmcrack.prepare.discovery import discover
from mmcrack.prepare.duplicates import fingerprint, related_pairs
from mmcrack.prepare.splits import assign_splits, named_alike
from mmcrack.synthetic.scenes import cracked_concrete
from mmcrack.synthetic.surfaces import plain_surface

WIDTH, HEIGHT, NAMES = 70, 50, ["p", "q", "r", "s"]
POLYGON = [[10, 5], [60, 5], [60, 9], [14, 9], [14, 40], [10, 40]]
TRUTH = np.zeros((HEIGHT, WIDTH), bool)
TRUTH[5:9, 10:60] = TRUTH[5:40, 10:14] = True

# The same shape for the tools whose points name pixels, and which fill the boundary too.
PIXEL_POLYGON = [[10, 5], [59, 5], [59, 8], [13, 8], [13, 39], [10, 39]]


def runs(flat):
    return [0] * bool(flat[0]) + [len(list(run)) for _, run in groupby(flat)]


def labelme(folder, shapes=None, size=(WIDTH, HEIGHT)):
    for name in NAMES:
        document = dict(shapes=shapes or [dict(label="crack", points=PIXEL_POLYGON, shape_type="polygon")])
        document |= dict(imagePath=f"..\\old\\{name}.jpg", imageWidth=size[0], imageHeight=size[1])
        (folder / f"images/{name}.json").write_text(json.dumps(document))


def labelme_mask(folder):
    Image.fromarray(TRUTH[5:40, 10:60]).save(png := io.BytesIO(), "png")
    mask = base64.b64encode(png.getvalue()).decode()
    labelme(folder, [dict(label="crack", points=[[10, 5], [59, 39]], shape_type="mask", mask=mask)])


def cvat(folder, shape=None):
    shape = shape or f'<polygon label="crack" points="{";".join(f"{x},{y}" for x, y in POLYGON)}"/>'
    images = "".join(f'<image name="{name}.jpg" width="{WIDTH}" height="{HEIGHT}">{shape}</image>' for name in NAMES)
    (folder / "annotations.xml").write_text(f"<annotations><version>1.1</version>{images}</annotations>")


def cvat_mask(folder):
    rle = ", ".join(map(str, runs(TRUTH[5:40, 10:60].ravel())))
    cvat(folder, f'<mask label="crack" rle="{rle}" left="10" top="5" width="50" height="35"/>')


def coco(folder, segmentation=None):
    segmentation = [np.ravel(POLYGON).tolist()] if segmentation is None else segmentation
    document = dict(
        categories=[dict(id=0, name="unused"), dict(id=1, name="crack")],
        images=[dict(id=i, file_name=f"{name}.jpg", width=WIDTH, height=HEIGHT) for i, name in enumerate(NAMES)],
        annotations=[
            dict(image_id=i, category_id=1, segmentation=segmentation, bbox=[10, 5, 50, 35]) for i in range(4)
        ],
    )
    (folder / "coco.json").write_text(json.dumps(document))


def coco_runs(folder):
    coco(folder, dict(size=[HEIGHT, WIDTH], counts=runs(TRUTH.T.ravel())))


def coco_packed(folder):
    coco(folder, dict(size=[HEIGHT, WIDTH], counts=coco_mask.encode(np.asfortranarray(TRUTH))["counts"].decode()))


def yolo(folder, line=None):
    line = line or "0 " + " ".join(f"{value:.6f}" for value in np.divide(PIXEL_POLYGON, (WIDTH, HEIGHT)).ravel())
    (folder / "labels").mkdir()
    save(folder / "labels.jpg", TRUTH)  # the plot that YOLO's trainer leaves
    for name in NAMES:
        (folder / f"labels/{name}.txt").write_text(f"\ufeff{line}\r\n\r\n", "utf-8")


def masks(folder, pattern="masks/{}.png", mask=TRUTH):
    for name in NAMES:
        save(folder / pattern.format(name), mask)


def suffixed_masks(folder):
    masks(folder, "images/{}_mask.PNG")


def masks_beside(folder):
    masks(folder, "images/{}.png")


@pytest.fixture
def source(tmp_path):
    for seed, name in enumerate(NAMES):
        save_turned(tmp_path / f"source/images/{name}.jpg", cracked_concrete((HEIGHT, WIDTH), seed)[0])
    return tmp_path / "source"


@pytest.fixture
def prepare(cli, source):
    return lambda *options: cli("prepare", source, "--out", source.parent / "out", *options)


def prepared_masks(source):
    found = [load(path) > 0 for path in source.parent.glob("out/*_lab/*.png")]
    assert len(found) == 4
    return np.array(found)


@pytest.mark.parametrize(
    "write",
    [labelme, labelme_mask, cvat, cvat_mask, coco, coco_runs, coco_packed, yolo, masks, suffixed_masks, masks_beside],
)
def test_every_format_gives_the_same_masks_on_turned_photographs(prepare, source, write):
    write(source)
    before = {path: path.read_bytes() for path in source.rglob("*.*")}
    status, out, _ = prepare()
    assert status == 0 and f"{TRUTH.mean():.2%} of the pixels" in out
    assert (prepared_masks(source) == TRUTH).all()
    assert before == {path: path.read_bytes() for path in source.rglob("*.*")}


def test_shapes_from_a_tool_that_ignores_the_rotation_tag_still_land_on_the_crack(prepare, source):
    labelme(source, [dict(label="crack", points=[[y, WIDTH - 1 - x] for x, y in PIXEL_POLYGON])], (HEIGHT, WIDTH))
    assert prepare()[0] == 0 and (prepared_masks(source) == TRUTH).all()


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: labelme(
            folder, [dict(label="crack", points=[[5, 20], [30, 20], [60, 20]], shape_type="linestrip")]
        ),
        lambda folder: cvat(folder, '<polyline label="crack" points="5,20;60,20"/>'),
    ],
)
def test_a_line_gets_the_stated_width(prepare, source, write):
    write(source)
    assert "4 px wide" in prepare("--line-width", 4)[1]
    assert np.flatnonzero(prepared_masks(source)[0, :, 40]).tolist() == [18, 19, 20, 21]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (
            lambda folder: labelme(folder, [dict(label="c", points=[[1, 1], [9, 9]], shape_type="rectangle")]),
            "with a box",
        ),
        (lambda folder: cvat(folder, '<box label="crack" xtl="1" ytl="1" xbr="9" ybr="9"/>'), "with a box"),
        (lambda folder: coco(folder, []), "with a box"),
        (lambda folder: yolo(folder, "0 0.5 0.5 0.2 0.2"), "with a box"),
        (lambda folder: yolo(folder, "0 10 5 60 5 60 9"), "not fractions"),
        (lambda folder: yolo(folder, "0 0,1 0,5 0,6 0,5 0,6 0,9"), "Line 1"),
        (lambda folder: labelme(folder, size=(700, 500)), "is for 700 x 500"),
        (lambda folder: labelme(folder, [dict(label="crack")]), "no entry for 'points'"),
        (lambda folder: cvat(folder, "<polygon"), "annotations.xml cannot be read"),
        (lambda folder: masks(folder, mask=TRUTH[:9]), "p.png is for 70 x 9"),
        (lambda folder: masks(folder, mask=TRUTH & False), "are empty"),
        (lambda folder: masks(folder, mask=~TRUTH), "--crack-value"),
        (lambda folder: (masks(folder), (folder / "masks/q.png").unlink()), "q.jpg"),
        (lambda folder: (coco(folder), (folder / "images/q.jpg").unlink()), "q.jpg"),
        (lambda folder: (coco(folder), cvat(folder)), "--format"),
        (lambda folder: yolo(folder, "0 0.1 0.1 0.8 0.1 0.8 0.9 0.1 0.9"), "with a box"),
        (lambda folder: cvat(folder, " "), "4 of the 4 frames have no shapes"),
        (lambda folder: (folder / "a.json").write_bytes('{"shapes": ["é"]}'.encode("cp1252")), "Save it as UTF-8"),
        (lambda folder: None, "No labelled pictures"),
    ],
)
def test_bad_labels_are_explained_and_nothing_is_written(prepare, source, write, message):
    write(source)
    status, _, error = prepare()
    assert status == 2 and message in error
    assert [path.name for path in source.parent.iterdir()] == ["source"]


def test_with_several_classes_the_user_says_which(prepare, source):
    labelme(
        source,
        [
            dict(label="Crack", points=PIXEL_POLYGON),
            dict(label="spall", points=[[1, 1], [9, 9]], shape_type="rectangle"),
        ],
    )
    assert "crack (4), spall (4)" in prepare()[2]
    assert prepare("--crack-class", "crack")[0] == 0 and (prepared_masks(source) == TRUTH).all()
    assert "not empty" in prepare("--crack-class", "crack")[2]


def test_copies_and_crops_are_found_by_their_content():
    photos = [plain_surface((400, 500), np.random.default_rng(seed), 0.12).pixels() for seed in range(8)]
    photos += [photos[0][100:, 80:380], np.rot90(photos[1][::-1]), cv2.resize(photos[2], None, fx=0.6, fy=0.6)]
    assert related_pairs([fingerprint(photo.copy()) for photo in photos]) == {(0, 8), (1, 9), (2, 10)}


def test_a_leak_in_the_sources_own_split_is_reported(prepare, source):
    masks(source)
    (source / "train").mkdir()
    for folder, suffix in (("images", "jpg"), ("masks", "png")):
        (source / folder).rename(source / "train" / folder)
        (source / "test" / folder).mkdir(parents=True)
        shutil.copy(source / f"train/{folder}/p.{suffix}", source / f"test/{folder}/other.{suffix}")
    out = prepare()[1]
    assert "Leaks: 1" in out and "test/images/other.jpg, train/images/p.jpg" in out


@given(st.lists(st.integers(0, 999), min_size=4, max_size=30, unique=True))
def test_our_splits_keep_a_photographs_crops_together(numbers):
    paths = [Path(f"IMG_{number}{crop}.jpg") for number in numbers for crop in ("", "-1", "_640_360")]
    splits, _ = assign_splits(paths, named_alike(paths))
    assert set(splits) == {"train", "val", "test"} and splits[::3] == splits[1::3] == splits[2::3]


@given(st.integers(0, 999))
def test_a_mask_survives_the_way_through_labelme(tmp_path, seed):
    mask = np.abs(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(120, 150)), 9)) < 0.006  # a net
    write_labelme(path := tmp_path / "a.json", mask, "a.png")
    annotation = read_labelme(path, json.loads(path.read_text()), lambda *_: path)
    assert np.array_equal(draw(annotation, (150, 120)), mask)


def test_a_polygon_covers_its_area():
    triangle = Shape("crack", "polygon", np.array([[3.3, 4.1], [90.2, 20.7], [40.9, 80.4]]))
    area = cv2.contourArea(triangle.points.astype(np.float32))
    assert draw(Annotation(None, None, [triangle], (99, 99)), (99, 99)).sum() == pytest.approx(area, rel=0.01)


def test_predict_correct_prepare_train_and_predict_again(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(4):
        save(tmp_path / f"photos/{NAMES[seed]}.jpg", cracked_concrete((100, 1400), seed)[0])
    assert cli("predict", "photos", "--out", "first", "--labelme")[0] == 0
    corrected = tmp_path / "first/labelme/p.json"
    corrected.write_text(text := corrected.read_text() + " ")
    assert cli("predict", "photos", "--out", "first", "--labelme")[0] == 0 and corrected.read_text() == text

    assert cli("prepare", "first/labelme", "--out", "it's {{ fileDirname }}", "--start-from", "fast")[0] == 0
    moved = (tmp_path / "it's {{ fileDirname }}").rename(tmp_path / "mine")
    assert load_config(moved / "config.py").data_root.endswith("it's {{ fileDirname }}")
    assert max(load(path).shape[1] for path in moved.glob("train_img/*")) <= 640
    assert cli("train", moved / "config.py", "--cfg-options", "train_cfg.max_iters=2")[0] == 0
    predictor = Predictor("work_dirs/mine")
    assert predictor.predict("photos/p.jpg").mask.any() and "commercial use" in predictor.model.info.terms


def test_only_a_whole_folder_name_gives_a_split_and_equal_names_are_no_relation():
    folders = {"beam_test/train": "train", "beam_test/valid/images": "val", "test_img": "test", "load test 2": "train"}
    paths = [Path(folder, f"{number}.jpg") for folder in folders for number in range(5)]
    assert named_alike(paths) == set() and assign_splits(paths, set())[0][::5] == list(folders.values())


def test_no_labelled_picture_is_dropped_or_swapped_in_silence(source):
    masks(source)
    shutil.copytree(source, source.parent / "copy").rename(source / "concrete lab")
    assert len(discover(source)[1]) == 8
    (source / "images/p.jpg").unlink()
    with pytest.raises(InputError, match=r"No picture was found for .*p\.png"):
        discover(source)

    labelme(source)
    (source / "images/p.json").write_text((source / "images/q.json").read_text().replace(r"..\\old\\q", "p"))
    with pytest.raises(InputError, match=r"p\.json labels p\.jpg"):
        discover(source)  # and does not take the p.jpg of the other folder
    shutil.copy(source / "images/q.json", source / "images/p.json")
    shutil.copy(source / "images/r.jpg", source / "images/p.jpg")
    assert [item.picture.stem for item in discover(source)[1]] == NAMES


def test_a_mask_is_never_taken_for_the_photograph_of_a_yolo_label(tmp_path, barred):
    photo = save(tmp_path / "images/a.jpg", barred)
    save(tmp_path / "masks/a.png", barred[..., 0] < 100)
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.txt").write_text("0 0.1 0.1 0.9 0.1 0.5 0.5")
    assert [item.picture for item in discover(tmp_path)[1]] == [photo]
    (tmp_path / "masks/a.png").rename(tmp_path / "images/a.png")
    with pytest.raises(InputError, match="could label any of"):
        discover(tmp_path)


@pytest.mark.parametrize("name", ["result.json", "other.json"])
def test_label_studios_stretched_coordinates_land_on_the_crack_or_are_asked_about(prepare, source, name):
    coco(source, [(np.array(POLYGON) * [HEIGHT / WIDTH, WIDTH / HEIGHT]).ravel().tolist()])
    text = (source / "coco.json").read_text().replace('"width": 70, "height": 50', '"width": 50, "height": 70')
    (source / "coco.json").rename(source / name).write_text(text)
    options = [] if name == "result.json" else ["--rotated-labels", "stretched"]
    assert not options or "--rotated-labels" in prepare()[2]
    assert prepare(*options)[0] == 0 and (prepared_masks(source) == TRUTH).all()


@pytest.mark.parametrize("tool", ["labelme", "cvat"])
def test_a_later_or_higher_shape_covers_a_crack(prepare, source, tool):
    outer, inner = [[10, 5], [50, 5], [50, 45], [10, 45]], [[14, 9], [46, 9], [46, 41], [14, 41]]
    if tool == "labelme":
        labelme(source, [dict(label="crack", points=outer), dict(label="stone", points=inner)])
    else:
        text = [";".join(f"{x},{y}" for x, y in points) for points in (inner, outer)]
        cvat(
            source, '<polygon label="stone" z_order="1" points="{}"/><polygon label="crack" points="{}"/>'.format(*text)
        )
    assert prepare("--crack-class", "crack")[0] == 0
    assert prepared_masks(source)[0].sum() == (41**2 - 33**2 if tool == "labelme" else 40**2 - 32**2)


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"data.yaml": "names: [crack, spall]", "old.yaml": "names: [spall, crack]"}, 0),
        ({"data.yml": "names: {0: crack}"}, 0),
        ({"classes.txt": "\ufeffcrack\r\nspall\r\n"}, 0),
        ({"a.yaml": "names: [crack, spall]", "b.yaml": "names: [spall, crack]"}, 2),
    ],
)
def test_yolos_class_names(prepare, source, files, status):
    yolo(source)
    for name, text in files.items():
        (source / name).write_text(text, "utf-8")
    assert prepare("--crack-class", "crack")[0] == status
    assert status or (prepared_masks(source) == TRUTH).all()


@pytest.mark.parametrize("tool", ["yolo", "coco", "cvat"])
def test_splits_that_the_labels_name_are_kept(prepare, source, tool):
    splits = dict(p="test", q="val", r="train", s="test")
    {"yolo": yolo, "coco": coco, "cvat": cvat}[tool](source)
    for split in set(splits.values()):
        names = [name for name in NAMES if splits[name] == split]
        if tool == "yolo":
            (source / "data.yaml").write_text("names: [crack]\ntrain: train.txt\nval: val.txt\ntest: test.txt")
            (source / f"{split}.txt").write_text("".join(f"./images/{name}.jpg\n" for name in names))
        elif tool == "coco":
            document = json.loads((source / "coco.json").read_text())
            for key, field in (("images", "id"), ("annotations", "image_id")):
                document[key] = [each for each in document[key] if NAMES[each[field]] in names]
            (source / f"instances_{split}.json").write_text(json.dumps(document))
        for name in names * (tool == "cvat"):
            text = (source / "annotations.xml").read_text()
            (source / "annotations.xml").write_text(text.replace(f'"{name}.jpg"', f'"{name}.jpg" subset="{split}"'))
    (source / "coco.json").unlink(missing_ok=True)
    assert prepare()[0] == 0
    assert {path.stem: path.parent.name[:-4] for path in source.parent.glob("out/*_lab/*")} == splits


def test_a_name_may_repeat_in_another_split(source):
    cvat(source)
    text = (source / "annotations.xml").read_text().replace('"p.jpg"', '"x.jpg" subset="Train"')
    (source / "annotations.xml").write_text(text.replace('"q.jpg"', '"x.jpg" subset="Validation"'))
    for name, folder in (("p", "Train"), ("q", "Validation")):
        (source / "images" / folder).mkdir()
        (source / f"images/{name}.jpg").rename(source / "images" / folder / "x.jpg")
    assert [item.picture.parent.name for item in discover(source)[1][:2]] == ["Train", "Validation"]


def test_cvats_segmentation_masks_are_paired(prepare, source):
    (source / "images").rename(source / "JPEGImages")
    for folder in ("SegmentationClass", "SegmentationObject"):
        masks(source, folder + "/{}.png", np.uint8(TRUTH[..., None] * [250, 50, 83]))
    assert prepare()[0] == 0 and (prepared_masks(source) == TRUTH).all()


@pytest.mark.parametrize(("choice", "count"), [("crack-free", 4), ("skip", 3)])
def test_the_user_says_what_frames_with_no_shapes_are(prepare, source, choice, count):
    cvat(source)
    text = (source / "annotations.xml").read_text()
    (source / "annotations.xml").write_text(re.sub("<polygon[^>]*>", "", text, count=1))
    assert "1 of the 4 frames" in prepare()[2] and f"Read {count} pictures" in prepare("--unlabelled", choice)[1]


def test_a_picture_that_is_only_inside_its_labelme_file_is_read(prepare, source):
    labelme(source)
    for path in source.glob("images/*.json"):
        picture = path.with_suffix(".jpg")
        path.write_text(
            json.dumps(json.loads(path.read_text()) | dict(imageData=base64.b64encode(picture.read_bytes()).decode()))
        )
        picture.unlink()
    assert prepare()[0] == 0 and (prepared_masks(source) == TRUTH).all()
