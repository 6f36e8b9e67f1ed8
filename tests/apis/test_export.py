import numpy as np
import pytest
import torch
from mmseg.apis import inference_model

from mmcrack import InputError, Predictor
from mmcrack.apis.config import build_model, load_config
from mmcrack.apis.export import export
from mmcrack.inference.runtime import OnnxModel
from mmcrack.models.decode_heads.edge import EdgeHead
from mmcrack.synthetic.scenes import cracked_concrete


def untrained(name, folder):
    torch.manual_seed(0)
    cfg = load_config(name, {"model.backbone.depth": 2} if name.startswith("scrwkv") else {})
    model = build_model(cfg)
    torch.save(model.state_dict(), folder / "weights.pth")
    return cfg, model


@pytest.mark.parametrize(
    "name", ["scrwkv_4l_short_deepcrack", "unet_deepcrack", "transmf_swin2_crackls315", "segformer-b0_deepcrack"]
)
def test_an_export_agrees_with_mmsegmentation_at_another_size(tmp_path, name):
    cfg, model = untrained(name, tmp_path)
    export(cfg, tmp_path / "weights.pth", tmp_path / "model.onnx")
    assert {path.name for path in tmp_path.iterdir()} == {"weights.pth", "model.onnx"}
    image = cracked_concrete((45, 301), seed=0)[0] * np.array([1, 0.8, 0.3])
    image = image.astype(np.uint8)
    expected = inference_model(model, image[..., ::-1].copy()).seg_logits.data[0].numpy()
    difference = np.abs(Predictor(tmp_path / "model.onnx").predict(image).probability - expected).max()
    assert difference < min(1e-3, np.ptp(expected) / 20)


@pytest.mark.parametrize("name", ["general", "open"])
def test_a_bundled_models_weights_are_those_of_its_onnx_file(cli, tmp_path, name):
    assert cli("export", f"edge_{name}", name, "--out", tmp_path / "again.onnx")[0] == 0
    again, bundled, image = OnnxModel(tmp_path / "again.onnx"), OnnxModel(name), cracked_concrete((90, 70), 0)[0]
    assert again.info == bundled.info and np.abs(again(image) - bundled(image)).max() < 1e-4


def test_an_export_that_disagrees_is_not_written(tmp_path, monkeypatch):
    cfg, _ = untrained("edge_finetune", tmp_path)
    forward = EdgeHead.forward
    monkeypatch.setattr(EdgeHead, "forward", lambda head, maps: forward(head, maps) + int(maps[0].shape[2]) / 50)
    with pytest.raises(InputError, match="differs from PyTorch"):
        export(cfg, tmp_path / "weights.pth", tmp_path / "model.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["weights.pth"]
