import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import mmengine.device.utils
import numpy as np
import pytest
import torch
from helpers import load, tiny_config
from mmengine.config import Config
from mmengine.runner import Runner

from mmcrack import Predictor
from mmcrack.apis.config import load_config
from mmcrack.cli import main
from mmcrack.engine.checkpoints import AtomicBackend, read_checkpoint
from mmcrack.engine.device import usable_device
from mmcrack.engine.runner import CrackRunner
from mmcrack.evaluation.metric import CrackMetric

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, data_root):
    """A finished run: its config, its work folder, and the arguments that point at the data."""
    folder = tmp_path_factory.mktemp("run")
    config, data = tiny_config(folder, "export_when_trained = True"), ["--data-root", str(data_root)]
    assert main(["train", str(config), *data, "--work-dir", str(folder / "work")]) == 0
    return config, folder / "work", data


@pytest.fixture
def resume(cli, trained):
    config, _, data = trained
    return lambda folder, *options: cli("train", config, *data, "--work-dir", folder, "--resume", *options)


def same_weights(first, second):
    a, b = (read_checkpoint(path)["state_dict"] for path in (first, second))
    return all(torch.equal(a[key], b[key]) for key in a)


def test_a_run_leaves_logs_curves_checkpoints_and_a_model(trained, barred):
    _, work, _ = trained
    assert {path.name for path in work.glob("*.pth")} == {"best.pth", "iter_4.pth", "iter_6.pth"}
    log = next(work.glob("*/*.log")).read_text()
    assert "Iter(train)" in log and "pooled/f1" in log and "acc_seg" not in log
    assert (np.ptp(load(work / "curves.png")[40:250, 80:480, :3], axis=2) > 50).sum() > 200, "a coloured line is drawn"
    assert Predictor(work).predict(barred).mask.shape == barred.shape[:2]


def test_the_papers_config_trains_from_its_default_folder(cli, data_root, tmp_path, monkeypatch):
    shutil.copytree(data_root, tmp_path / "data/TUT")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mmcrack.apis.train.has_bfloat16", lambda: True)
    small = [f"{part}_dataloader.dataset.pipeline.{at}.size=(32,32)" for part, at in (("train", 2), ("val", 1))]
    assert cli("train", "scrwkv_4l_tut", "--amp", "--cfg-options", "train_cfg.epochs=1", *small)[0] == 0
    assert read_checkpoint("work_dirs/scrwkv_4l_tut/best.pth")["meta"]["iter"] == 6


def test_testing_saves_masks_that_can_be_seen_and_scores_as_the_command_does(cli, trained, data_root, tmp_path):
    config, work, data = trained
    checkpoint = read_checkpoint(work / "best.pth")
    checkpoint["state_dict"]["decode_head.conv_seg.bias"] += 3  # so that it marks something
    torch.save(checkpoint, tmp_path / "marks.pth")
    call = ["test", config, tmp_path / "marks.pth", *data, "--work-dir", tmp_path]
    assert cli(*call, "--tta", "--out", tmp_path / "masks", "--show-dir", tmp_path / "show")[0] == 0
    assert np.unique([load(path) for path in (tmp_path / "masks").iterdir()]).tolist() == [0, 255]
    assert load(tmp_path / "show/008.png").shape[1] >= 3 * 76
    tested = json.loads((tmp_path / "test/scores.json").read_text())
    scored = json.loads(cli("score", tmp_path / "masks", data_root / "test_lab", "--json")[1])
    assert (scored["pooled"]["f1"], scored["centerline"]) == (tested["pooled"]["f1"], tested["centerline"])
    assert cli(*call, "--out", data_root / "test_lab")[0] == 2
    assert cli(*call, "--out", tmp_path / "masks", "--cfg-options", "model.decode_head.threshold=0.999")[0] == 0
    assert not any(load(path).any() for path in (tmp_path / "masks").iterdir())


def test_a_used_work_folder_is_left_alone(cli, trained):
    config, work, data = trained
    before = {path: path.stat().st_mtime_ns for path in work.rglob("*")}
    status, _, error = cli("train", config, *data, "--work-dir", work)
    assert status == 2 and "--resume" in error
    assert before == {path: path.stat().st_mtime_ns for path in work.rglob("*")}


def test_a_moved_run_resumes_to_the_same_weights(cli, trained, tmp_path):
    config, work, data = trained
    moved = shutil.copytree(work, tmp_path / "moved")
    (moved / "iter_6.pth").unlink()
    assert cli("train", config, *data, "--work-dir", moved, "--resume")[0] == 0
    assert same_weights(work / "iter_6.pth", moved / "iter_6.pth")


def test_resuming_nothing_says_so_and_repeats_the_run_whatever_the_workers(resume, trained, tmp_path):
    _, work, _ = trained
    assert resume(tmp_path, "--cfg-options", "train_dataloader.num_workers=1")[0] == 0
    assert "no checkpoint to resume from" in next(tmp_path.glob("*/*.log")).read_text()
    assert same_weights(work / "iter_6.pth", tmp_path / "iter_6.pth")


def test_amp_stays_in_float32_where_bfloat16_would_be_emulated(resume, trained, tmp_path, monkeypatch):
    monkeypatch.setattr("mmcrack.apis.train.has_bfloat16", lambda: False)
    assert "float32" in resume(tmp_path, "--amp")[2]
    assert same_weights(trained[1] / "iter_6.pth", tmp_path / "iter_6.pth")


def test_a_killed_run_resumes_to_the_same_weights(cli, trained, tmp_path):
    config, work, data = trained
    arguments = [config, *data, "--work-dir", tmp_path, "--resume"]
    with subprocess.Popen([sys.executable, TOOLS / "train.py", *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not ((tmp_path / "iter_2.pth").exists() and any(tmp_path.glob(".partial*"))):
            time.sleep(0.0005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert cli("train", *arguments)[0] == 0
    assert same_weights(work / "iter_6.pth", tmp_path / "iter_6.pth") and same_weights(
        work / "best.pth", tmp_path / "best.pth"
    )


def test_a_finale_changes_the_batches_and_leaves_batch_norm_as_it_is(data_root, tmp_path):
    cfg = load_config(tiny_config(tmp_path), dict(work_dir=str(tmp_path)), data_root)
    pipeline = [dict(step, size=48) if "size" in step else step for step in cfg.train_dataloader.dataset.pipeline]
    cfg.train_cfg.finale = dict(share=1 / 3, batch_size=1, pipeline=pipeline)
    runner, shapes = CrackRunner.from_cfg(cfg), []
    runner.model.backbone.register_forward_pre_hook(lambda net, x: shapes.append(x[0].shape) if net.training else None)
    runner.train()
    assert shapes[4:] == [(1, 3, 48, 48)] * 2 and shapes[3] != shapes[4]
    before, after = (read_checkpoint(tmp_path / f"iter_{step}.pth")["state_dict"] for step in (4, 6))
    changed = {key.rpartition(".")[2] for key in before if not torch.equal(before[key], after[key])}
    assert changed == {"weight", "bias"}


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "best.pth").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        AtomicBackend().put(b"new", tmp_path / "best.pth")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_the_best_checkpoint_cannot_be_resumed(resume, trained, tmp_path):
    _, work, _ = trained
    status, _, error = resume(tmp_path, "--cfg-options", f"load_from={work / 'best.pth'}")
    assert status == 2 and "no optimiser state" in error


def test_a_loss_that_is_not_finite_stops_the_run(cli, trained, tmp_path):
    config, _, data = trained
    status, _, error = cli(
        "train", config, *data, "--work-dir", tmp_path, "--cfg-options", "optim_wrapper.optimizer.lr=1e30"
    )
    assert status == 2 and "not finite" in error


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_that_carries_a_call_is_refused(cli, trained, tmp_path):
    config, work, data = trained
    bad, data = tmp_path / "iter_9.pth", [*data, "--work-dir"]
    torch.save(read_checkpoint(work / "iter_6.pth") | {"extra": Touch(tmp_path / "ran")}, bad)
    pretrained = ["model.backbone.init_cfg.type=Pretrained", f"model.backbone.init_cfg.checkpoint={bad}"]
    for call in (
        ["test", config, bad, *data, tmp_path],
        ["export", config, bad, "--out", tmp_path / "x.onnx"],
        ["train", config, *data, tmp_path, "--resume"],
        ["train", config, *data, tmp_path / "new", "--cfg-options", *pretrained],
    ):
        status, _, error = cli(*call)
        assert status == 2 and "refused" in error
    assert not (tmp_path / "ran").exists()


def test_a_config_stored_in_a_checkpoint_is_not_run(cli, trained, tmp_path):
    config, work, data = trained
    checkpoint = read_checkpoint(work / "iter_4.pth")
    checkpoint["meta"]["config"] = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    torch.save(checkpoint, tmp_path / "iter_4.pth")
    assert cli("train", config, *data, "--work-dir", tmp_path, "--resume")[0] == 0
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_of_another_model_or_a_cut_one_is_named(cli, trained, tmp_path):
    config, work, data = trained
    status, _, error = cli("test", "scrwkv_4l_tut", work / "best.pth", *data, "--work-dir", tmp_path)
    assert status == 2 and "another model" in error and "backbone.position_table" in error
    (tmp_path / "cut.pth").write_bytes((work / "best.pth").read_bytes()[:9999])
    assert "damaged" in cli("test", config, tmp_path / "cut.pth", *data, "--work-dir", tmp_path)[2]


def test_the_best_checkpoint_is_the_best_and_validation_runs_on_its_own(data_root, tmp_path, monkeypatch):
    scores = iter([0.2, 0.7, 0.4, 0.9])
    monkeypatch.setattr(CrackMetric, "compute_metrics", lambda *_: {"pooled/f1": next(scores)})
    cfg = load_config(tiny_config(tmp_path), {"work_dir": str(tmp_path), "train_cfg.val_interval": 2}, data_root)
    runner = CrackRunner.from_cfg(cfg)
    runner.train()
    assert runner.val()["pooled/f1"] == 0.9
    assert read_checkpoint(tmp_path / "best.pth")["meta"]["score"] == 0.7
    assert same_weights(tmp_path / "best.pth", tmp_path / "iter_4.pth")


def test_a_device_that_cannot_run_the_networks_gives_way_to_the_cpu(monkeypatch):
    monkeypatch.setattr(mmengine.device.utils, "DEVICE", "mps")
    # There is no such device here, so the probe runs on the CPU in its place.
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, device: module)
    monkeypatch.setattr(torch, "ones", lambda *shape, device=None, ones=torch.ones: ones(*shape))
    assert usable_device.__wrapped__() == "mps"
    monkeypatch.setattr(torch.nn.functional, "grid_sample", missing := mock.Mock(side_effect=NotImplementedError))
    assert usable_device.__wrapped__() == mmengine.device.get_device() == "cpu" and missing.called


def test_a_stock_runner_takes_our_config_and_a_stock_head_logs_no_accuracy(data_root, tmp_path):
    head = 'dict(_base_.binary_head, _delete_=True, type="FCNHead", in_channels=96, channels=8)'
    cfg = Config.fromfile(tiny_config(tmp_path, f"model = dict(decode_head={head})"))
    cfg.work_dir = str(tmp_path)
    for part in ("train", "val", "test"):
        cfg[f"{part}_dataloader"].dataset.data_root = str(data_root)
    runner = Runner.from_cfg(cfg)
    runner.train()
    assert "published/ods" in runner.test() and (tmp_path / "best.pth").exists()
    assert "acc_seg" not in next(tmp_path.glob("*/vis_data/scalars.json")).read_text()


def test_two_processes_train_and_score_as_one_does(cli, trained, tmp_path):
    config, _, data = trained
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    options = [*data, "--work-dir", tmp_path, "--launcher", "pytorch"]
    subprocess.run([*launch, TOOLS / "train.py", config, *options], check=True, timeout=200)
    subprocess.run(
        [*launch, TOOLS / "test.py", config, tmp_path / "best.pth", *options, "--tta"], check=True, timeout=200
    )
    assert cli("test", config, tmp_path / "best.pth", *data, "--tta", "--work-dir", tmp_path / "one")[0] == 0
    two, one = (json.loads((folder / "test/scores.json").read_text()) for folder in (tmp_path, tmp_path / "one"))
    assert all(two[group] == pytest.approx(one[group], abs=1e-4) for group in one) and one["pooled"]["ods"] > 0
    assert len((tmp_path / "test/per_image.csv").read_text().splitlines()) == 1 + 3
