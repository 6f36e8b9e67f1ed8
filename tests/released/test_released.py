"""What a release has stored keeps opening. Each zip file was made by `make.py`, with that release's own code."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from mmseg.apis import inference_model

from mmcrack import Predictor
from mmcrack.apis.config import build_model, load_config
from mmcrack.engine.checkpoints import read_checkpoint
from mmcrack.synthetic.scenes import cracked_concrete


@pytest.fixture(params=["0.1.0"])
def expected(request, tmp_path, monkeypatch):
    """Work in a folder of the release's files. Returns a picture, and what the release made of it."""
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    arrays = dict(np.load("expected.npz"))
    assert np.ptp(arrays["checkpoint"]) > 0.3, "a flat map would match any model"
    return arrays


def test_its_checkpoint_predicts_the_same_exports_and_resumes(cli, expected):
    result = inference_model(build_model(load_config("tiny.py"), "iter_60.pth"), expected["picture"][..., ::-1].copy())
    assert result.seg_logits.data[0].numpy() == pytest.approx(expected["checkpoint"], abs=1e-4)
    assert cli("export", "tiny.py", "iter_60.pth", "--out", "again.onnx")[0] == 0
    assert Predictor("again.onnx").model(expected["picture"]) == pytest.approx(expected["exported"], abs=1e-4)
    more = ["--cfg-options", "train_cfg.max_iters=61"]
    assert cli("train", "tiny.py", "--data-root", "prepared", "--work-dir", ".", "--resume", *more)[0] == 0
    assert {float(state["step"]) for state in read_checkpoint("iter_61.pth")["optimizer"]["state"].values()} >= {61}


def test_its_exported_model_predicts_the_same(cli, expected):
    assert Predictor("model.onnx").model(expected["picture"]) == pytest.approx(expected["exported"], abs=1e-4)
    assert cli("predict", "prepared/test_img", "--model", "model.onnx", "--out", "results")[0] == 0


def test_its_prepared_data_set_trains_from_its_own_config(cli, expected):
    assert cli("train", "prepared/config.py", "--cfg-options", "train_cfg.max_iters=2")[0] == 0
    picture, crack = cracked_concrete((120, 150), seed=1017, width=5)
    assert Predictor("work_dirs/prepared").predict(picture).mask[crack].mean() > 0.5
