import numpy as np
import pytest
import torch
from mmseg.apis import inference_model

from mmcrack import InputError, Predictor, zoo
from mmcrack.apis.config import build_model, load_config
from mmcrack.export import quantize
from mmcrack.export.onnx_file import export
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


@pytest.mark.parametrize(
    ("name", "config"), [("fast", "edge_fast"), ("open", "edge_open"), ("scrwkv", "scrwkv_4l_short_deepcrack")]
)
def test_a_bundled_models_weights_are_those_of_its_onnx_file(name, config):
    image, bundled = cracked_concrete((96, 128), 0)[0], OnnxModel(name)
    model = build_model(load_config(config), name)
    expected = inference_model(model, image[..., ::-1].copy()).seg_logits.data[0].numpy()
    # The field models work in 8 bits. Another model's weights are further off than this.
    assert np.abs(bundled(image) - expected).sum() < 0.03 * expected.sum()
    assert (bundled.info.name, bundled.info.terms) == (name, zoo.TERMS[name])


@pytest.mark.parametrize("least_agreement", [0.9, 1])
def test_an_8_bit_export_is_written_only_if_it_finds_the_same_cracks(
    cli, data_root, tmp_path, monkeypatch, least_agreement
):
    monkeypatch.setattr(quantize, "_LEAST_AGREEMENT", least_agreement)
    monkeypatch.setattr(quantize, "_PICTURES", 12)
    out, (image, _) = tmp_path / "small.onnx", cracked_concrete((150, 130), 77)
    status, _, error = cli("export", "edge_finetune", "fast", "--int8", "--data-root", data_root, "--out", out)
    if least_agreement == 1:
        assert status == 2 and "without --int8" in error and not any(tmp_path.iterdir())
    else:
        assert OnnxModel(out).info.terms.startswith("Those of its own data")
        assert out.stat().st_size < zoo.resolve("fast", ".safetensors").stat().st_size / 2
        expected = inference_model(build_model(load_config("edge_fast"), "fast"), image[..., ::-1].copy())
        found, exact = OnnxModel(out)(image) > 0.5, expected.pred_sem_seg.data[0].numpy() == 1
        assert (found ^ exact).sum() < 0.05 * exact.sum()


def test_an_export_that_disagrees_is_not_written(tmp_path, monkeypatch):
    cfg, _ = untrained("edge_finetune", tmp_path)
    forward = EdgeHead.forward
    monkeypatch.setattr(EdgeHead, "forward", lambda head, maps: forward(head, maps) + int(maps[0].shape[2]) / 50)
    with pytest.raises(InputError, match="differs from PyTorch"):
        export(cfg, tmp_path / "weights.pth", tmp_path / "model.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["weights.pth"]
