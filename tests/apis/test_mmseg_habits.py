"""What a user of MMSegmentation does by habit."""

import json
import shutil

import numpy as np
import pytest
import torch
from helpers import load, save, tiny_config
from mmseg.apis import MMSegInferencer, inference_model, init_model, show_result_pyplot
from mmseg.registry import DATASETS

from mmcrack import Predictor
from mmcrack.apis.config import build_model, load_config
from mmcrack.engine.checkpoints import read_checkpoint
from mmcrack.errors import InputError
from mmcrack.evaluation.metric import CrackMetric
from mmcrack.shipped import find_config, shipped_configs
from mmcrack.synthetic.scenes import cracked_concrete

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def run(cli, data_root, tmp_path):
    """Run `train` or `test` on the generated data set, with more lines in the tiny config."""

    def command(name, lines, *arguments, work="work"):
        config = tiny_config(tmp_path, lines)
        return cli(name, config, *arguments, "--data-root", data_root, "--work-dir", tmp_path / work)

    return command


def scores_in(folder):
    return json.loads((folder / "test/scores.json").read_text())


@pytest.mark.parametrize(
    ("config", "weights"),
    [("scrwkv_4l_short_deepcrack", "scrwkv"), ("edge_finetune", "fast"), ("edge_finetune-open", "open")],
)
def test_the_stock_interfaces_find_a_crack_with_the_bundled_weights(config, weights, tmp_path):
    picture, crack = cracked_concrete((120, 150), seed=1017, width=5)
    path, config = str(save(tmp_path / "wall.png", picture)), str(find_config(config))
    model = init_model(config, weights, device="cpu")
    result = inference_model(model, path)
    mask = result.pred_sem_seg.data[0].numpy() == 1
    assert (mask & crack).sum() > 0.5 * (mask | crack).sum()
    drawn = show_result_pyplot(model, path, result, show=False, with_labels=False).astype(int)
    assert (drawn[..., 0] - drawn[..., 1])[mask].mean() > 50, "cracks are drawn in red"
    inferencer = MMSegInferencer(config, weights, device="cpu", show_progress=False)
    assert np.array_equal(inferencer(path, out_dir=str(tmp_path))["predictions"], mask)
    assert (tmp_path / "vis/wall.png").exists()


def test_dice_loss_from_the_bundled_weights_still_marks_cracks(run, tmp_path):
    lines = "load_from = 'fast'; model = dict(decode_head=dict(loss_decode=dict(_delete_=True, type='DiceLoss')))"
    assert run("train", lines, "--cfg-options", "train_cfg.max_iters=10", "train_cfg.val_interval=10")[0] == 0
    assert read_checkpoint(tmp_path / "work/best.pth")["meta"]["score"] > 0.25, "marking everything scores far less"


def test_two_channels_train_score_and_export_alike(run, cli, data_root, tmp_path):
    lines = "load_from = 'fast'; export_when_trained = True; model = dict(decode_head=dict(out_channels=2))"
    status, _, error = run("train", lines, work="refused")
    assert status == 2 and "new_head=True" in error
    assert run("train", lines + "; new_head = True")[0] == 0
    start, end = (read_checkpoint(path)["state_dict"] for path in ("fast", tmp_path / "work/best.pth"))
    assert all((end[key] - start[key]).abs().max() < 0.02 for key in start if key.endswith("0.weight"))
    best, maps = tmp_path / "work/best.pth", tmp_path / "maps"
    assert run("test", lines, best, "--probabilities", maps)[0] == 0
    exported = Predictor(tmp_path / "work").model(load(data_root / "test_img/008.jpg"))
    assert load(maps / "008.png") / 65535 == pytest.approx(exported, abs=2e-3)
    scored = json.loads(cli("score", maps, data_root / "test_lab", "--json")[1])
    assert scored["pooled"] == pytest.approx(scores_in(tmp_path / "work")["pooled"], abs=2e-3)
    assert run("test", lines, best, "--tta")[0] == 0


def test_three_classes_train_and_test_with_iou_metric_and_the_rest_refuses(cli, data_root, tmp_path):
    data = shutil.copytree(data_root, tmp_path / "data")
    for path in data.glob("*_lab/*"):
        label = np.uint8(load(path) > 0)
        label[:9], label[-2:] = 2, 255
        save(path, label)
    place, best = ["--data-root", data, "--work-dir", tmp_path], tmp_path / "best.pth"
    short = ["--cfg-options", "train_cfg.max_iters=2", "train_dataloader.batch_size=2"]
    for option, said in [
        ("val_evaluator.type=CrackMetric", "IoUMetric"),
        ("export_when_trained=True", "exported"),
        ("model.decode_head.out_channels=1", "out_channels=3"),
        ("model.type=ReplayEncoderDecoder", "two classes"),
    ]:
        status, _, error = cli("train", "edge_multiclass", *place, *short, option)
        assert status == 2 and said in error
    assert cli("train", "edge_multiclass", *place, *short)[0] == 0
    assert cli("test", "edge_multiclass", best, *place, "--tta", "--show-dir", tmp_path / "show")[0] == 0
    assert 0 < scores_in(tmp_path)["mIoU"] < 100 and read_checkpoint(best)["meta"]["score"] > 0
    assert cli("export", "edge_multiclass", best, "--out", tmp_path / "x.onnx")[0] == 2


def metric_of(logits, label):
    metric = CrackMetric()
    metric.process({}, [dict(img_path="x", seg_logits=dict(data=logits), gt_sem_seg=dict(data=label))])
    return metric.evaluate(1)


def test_ignored_pixels_change_no_score_and_more_classes_are_refused():
    torch.manual_seed(0)
    logits, label = torch.randn(2, 20, 30), torch.randint(2, (1, 20, 30))
    label[..., 20:], logits[1, :, 20:] = 255, 9
    assert metric_of(logits, label) == pytest.approx(metric_of(logits[..., :20], label[..., :20]))
    for wrong in [(torch.randn(3, 20, 30), label), (logits, label.clamp(max=2))]:
        with pytest.raises(InputError, match="IoUMetric"):
            metric_of(*wrong)


def test_a_mask_in_mmsegmentations_convention_keeps_its_ignored_pixels(cli, tmp_path):
    save(tmp_path / "labels/a.png", np.uint8([[0, 0, 1, 255, 255]]))
    save(tmp_path / "marks/a.png", np.uint8([[0, 0, 255, 255, 0]]))
    scores = json.loads(cli("score", tmp_path / "marks", tmp_path / "labels", "--crack-value", 1, "--json")[1])
    assert scores["pooled"]["f1"] == 1


STOCK = """
steps = ["LoadImageFromFile", "LoadAnnotations", "PackSegInputs"]
train_dataloader["dataset"]["pipeline"] = [dict(type=step) for step in steps]
train_cfg = dict(max_iters=4, val_interval=2)
load_from = "fast"
sampler = dict(type="OHEMPixelSampler", thresh=0.7, min_kept=500)
model = dict(data_preprocessor=dict(size=(70, 70)), decode_head=dict(sampler=sampler))
val_evaluator = dict(type="IoUMetric")
test_evaluator = dict(_delete_=True, metrics=[dict(type="IoUMetric"), dict(type="CrackMetric")])
default_hooks = dict(checkpoint=dict(type="CheckpointHook", by_epoch=False, interval=1, save_best="mIoU"))
"""


def test_stock_loaders_metric_sampler_size_and_checkpoints_train_test_and_resume(run, tmp_path):
    status, out, _ = run("train", STOCK)
    assert status == 0 and "best_mIoU_iter_" in out.splitlines()[-1]
    last = tmp_path / "work/iter_4.pth"
    assert run("test", STOCK, last)[0] == 0 and scores_in(tmp_path / "work")["pooled"]["f1"] > 0.25
    unbroken = read_checkpoint(last)["state_dict"]
    last.unlink()
    assert run("train", STOCK, "--resume")[0] == 0
    torch.testing.assert_close(read_checkpoint(last)["state_dict"], unbroken)


def test_a_preprocessors_size_is_the_least_that_it_pads_to():
    model = build_model(load_config("edge_finetune", {"model.data_preprocessor.test_cfg.size": (70, 20)}))
    assert inference_model(model, np.zeros((30, 37, 3), np.uint8)).pad_shape == (80, 48)


@pytest.mark.parametrize("base", ["scrwkv_4l_tut.py", "scrwkv_4l_tut", "scrwkv/scrwkv_4l_tut.py"])
def test_a_config_anywhere_inherits_from_a_shipped_one(tmp_path, base):
    (tmp_path / "mine.py").write_text(f"_base_ = 'mmcrack::{base}'\nmodel = dict(backbone=dict(depth=2))")
    assert load_config(tmp_path / "mine.py").model == load_config("scrwkv_2l_tut").model


def test_adding_a_transform_to_the_base_breaks_no_shipped_config(tmp_path):
    copies = shutil.copytree(find_config("scrwkv_4l_tut").parents[1], tmp_path / "configs")
    base, added = copies / "_base_/datasets/crops.py", dict(type="RandomBlur")
    base.write_text(base.read_text().replace("load = [", f"load = [{added}, "))
    for name, path in shipped_configs().items():
        if "short" in name or "demo" in name or "unet" in name or "context" in name:
            ours, theirs = (load_config(each) for each in (name, copies / path.parent.name / path.name))
            steps = theirs.train_dataloader.dataset.pipeline
            assert [step for step in steps if step != added] == ours.train_dataloader.dataset.pipeline


def test_a_checkpoint_is_scored_on_another_set_or_on_a_list(cli, data_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.txt").write_text("000\r\n\r\nval_img\\006.jpg val_lab\\006.png\r\n009.png", "utf-16")
    call = ["test", "edge_finetune", "fast", "--data", "TUT", "--data-root", data_root]
    for options, stems in [([], ["008", "009", "010"]), (["--split-file", "list.txt"], ["000", "006", "009"])]:
        assert cli(*call, *options)[0] == 0
        rows = (tmp_path / "work_dirs/edge_finetune/TUT/test/per_image.csv").read_text().splitlines()[1:]
        assert sorted(row[:3] for row in rows) == stems
    (tmp_path / "list.txt").write_text("000\nnowhere")
    with pytest.raises(InputError, match="nowhere"):
        DATASETS.build(dict(type="CrackDataset", layout="TUT", split="train", data_root=data_root, ann_file="list.txt"))


def test_masks_of_0_and_255_are_refused_in_a_stock_data_set(cli, data_root, tmp_path):
    status, _, error = cli("train", "edge_multiclass", "--data-root", data_root, "--work-dir", tmp_path)
    assert status == 2 and "LoadCrackMask" in error


def test_a_loop_of_epochs_is_refused_with_an_endless_sampler(run):
    status, _, error = run("train", "train_cfg = dict(_delete_=True, type='EpochBasedTrainLoop', max_epochs=1)")
    assert status == 2 and "DefaultSampler" in error


def test_a_run_that_is_resumed_to_a_new_length_takes_the_rate_of_that_length(run, tmp_path):
    lines = "val_cfg = val_dataloader = val_evaluator = None; train_cfg = dict(max_iters={})"
    for work, steps, flags in [("long", 6, []), ("extended", 2, []), ("extended", 6, ["--resume"])]:
        assert run("train", lines.format(steps), *flags, work=work)[0] == 0
    optimizers = (read_checkpoint(tmp_path / work / "iter_4.pth")["optimizer"] for work in ("long", "extended"))
    unbroken, extended = (optimizer["param_groups"][0]["lr"] for optimizer in optimizers)
    assert extended == pytest.approx(unbroken)
