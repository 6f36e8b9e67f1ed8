"""Training the network that sees context."""

import numpy as np
import torch
from helpers import save
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample

from mmcrack import Predictor, zoo
from mmcrack.apis.config import build_model, load_config
from mmcrack.engine.checkpoints import read_checkpoint
from mmcrack.synthetic.scenes import cracked_concrete


def test_a_crop_keeps_its_label_and_tokens_with_its_pixels():
    model = build_model(load_config("edge_finetune-open", {"model.crop_size": 64}))
    model.backbone.context.forward = lambda image: image[:, :1, ::32, ::32].repeat(1, 768, 1, 1)
    blocks = torch.randint(256, (1, 5, 4), generator=torch.Generator().manual_seed(0), dtype=torch.uint8)
    picture = blocks.repeat_interleave(32, 1).repeat_interleave(32, 2)
    sample = SegDataSample(gt_sem_seg=PixelData(data=(picture > 128).long()))
    model.loss(**model.data_preprocessor(dict(inputs=[picture.repeat(3, 1, 1)], data_samples=[sample]), True))
    for _ in range(20):
        crop = model._crop(model.store[0])
        assert torch.equal(crop["label"][0].bool(), crop["picture"][0] > 128)
        assert torch.allclose(crop["tokens"][0].float(), model._normalised(crop["picture"])[0, ::32, ::32], atol=0.02)


def test_the_default_model_is_fine_tuned_offline_and_its_encoder_stays_frozen(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for seed in range(4):
        image, mask = cracked_concrete((96, 96), seed)
        save(tmp_path / f"labels/images/{seed}.png", image)
        save(tmp_path / f"labels/masks/{seed}.png", mask)
    assert cli("prepare", tmp_path / "labels", "--out", tmp_path / "data")[0] == 0
    short = ["train_cfg.max_iters=2", "model.crops=2"]
    assert cli("train", tmp_path / "data/config.py", "--work-dir", tmp_path / "run", "--cfg-options", *short)[0] == 0
    start, end = (read_checkpoint(name)["state_dict"] for name in ("open", tmp_path / "run/best.pth"))
    moved = {name for name in start if not torch.equal(start[name], end[name])}
    assert moved and not any(name.startswith("backbone.context") for name in moved)
    assert (tmp_path / "run/model.onnx").stat().st_size < 1.15 * zoo.resolve("open", ".onnx").stat().st_size
    assert np.mean(Predictor(tmp_path / "run").predict(image).mask[mask]) > 0.7


def test_a_data_set_that_the_first_release_prepared_still_starts_from_the_small_network():
    for name in ("general", "open"):
        cfg = load_config("edge_finetune", {"load_from": name})
        assert cfg.load_from == "fast" and build_model(cfg, cfg.load_from)
    assert load_config("edge_finetune-open").load_from == "open"
