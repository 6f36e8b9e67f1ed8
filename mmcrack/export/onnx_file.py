"""From a checkpoint to one self-contained ONNX file."""

import copy
import dataclasses
import io
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from mmengine.config import Config
from mmseg.models import EncoderDecoder
from torch import Tensor, nn

from mmcrack import zoo
from mmcrack.apis.config import build_model
from mmcrack.engine.one_channel import size_divisor
from mmcrack.errors import InputError
from mmcrack.export.layer_rewrites import rewrite_for_export
from mmcrack.export.quantize import quantize, quantize_encoder, sample_pictures
from mmcrack.files import atomic_path
from mmcrack.inference.runtime import ModelInfo, OnnxModel
from mmcrack.inference.tiling import SMALLEST_TILE
from mmcrack.models.layers.sizing import pad_to_multiple, resize
from mmcrack.models.logits import crack_logit, refuse_many_classes
from mmcrack.synthetic.scenes import cracked_concrete

TOLERANCE = 1e-3
_TRACED_SHAPE, _CHECKED_SHAPE = (100, 150), (279, 85)


class PictureToProbability(nn.Module):
    """Turns (B, H, W, 3) RGB bytes into (B, H, W) crack probabilities, with the preprocessor's work inside."""

    def __init__(self, segmentor: EncoderDecoder) -> None:
        super().__init__()
        self.segmentor = segmentor

    def forward(self, image: Tensor) -> Tensor:
        preprocessor = self.segmentor.data_preprocessor
        x = image.permute(0, 3, 1, 2).float()
        if not preprocessor._channel_conversion:  # the model was trained on the pipeline's BGR as it came
            x = x.flip(1)
        if preprocessor._enable_normalize:
            # Flattened, or ONNX Runtime may move this to channels-last, where it is forty times slower.
            x = ((x.flatten(2) - preprocessor.mean[:, 0]) * (1 / preprocessor.std[:, 0])).view(x.shape)
        x = pad_to_multiple(x, size_divisor(preprocessor))
        logits = self.segmentor(x, mode="tensor")
        if logits.shape[-1] != x.shape[-1]:
            logits = resize(logits, x.shape[2:])
        return crack_logit(logits).flatten(0, 1)[:, : image.shape[1], : image.shape[2]].sigmoid()


class Fidelity(NamedTuple):
    """How closely an exported file agrees with the model that it was made from."""

    difference: float  # the largest, between the float32 file's probabilities and PyTorch's
    int8_f1: float | None  # of the 8-bit file's masks against the float32 file's


def export(cfg: Config, checkpoint: str | Path, out: Path, int8: bool = False, int8_encoder: bool = False) -> Fidelity:
    """Write the model, unless it disagrees with PyTorch at a second size.

    Args:
        int8: all of it works in 8 bits. This needs the training data.
        int8_encoder: only its frozen encoder does.
    """
    if out.suffix != ".onnx":
        raise InputError(f"The exported model's name must end in .onnx, which {out} does not.")
    check_exportable(cfg)
    network = PictureToProbability(build_model(cfg, checkpoint)).requires_grad_(False).eval()
    samples = sample_pictures(cfg) if int8 else []
    try:
        graph = _trace(copy.deepcopy(network))
    except torch.onnx.errors.OnnxExporterError as error:
        raise InputError(f"PyTorch cannot export this model to ONNX: {str(error).splitlines()[0][:300]}") from error
    divisor = {"size_divisor": str(size_divisor(network.segmentor.data_preprocessor))}  # for other programs
    onnx.helper.set_model_props(graph, _info(cfg, network.segmentor).to_metadata() | divisor)
    picture = cracked_concrete(_CHECKED_SHAPE, seed=1)[0]
    with atomic_path(out) as partial, torch.no_grad():
        onnx.save(graph, partial)
        difference = float(np.abs(OnnxModel(partial)(picture) - network(torch.tensor(picture[None]))[0].numpy()).max())
        if not difference <= TOLERANCE:
            raise InputError(
                f"The exported model differs from PyTorch by {difference:.2g} at a second size, so it was not written. "
                "Look for weights that are not finite, or a size that the model turns into a Python number."
            )
        if int8_encoder and not int8:
            quantize_encoder(partial)
        preprocessor, least = network.segmentor.data_preprocessor, cfg.get("least_int8_agreement")
        return Fidelity(difference, quantize(partial, preprocessor, samples, least) if int8 else None)


def check_exportable(cfg: Config) -> None:
    """Refuse a config whose model gives more than one crack probability a pixel."""
    if isinstance(head := cfg.model.get("decode_head"), dict):
        hint = "Set export_when_trained=False." if cfg.get("export_when_trained") else ""
        refuse_many_classes(head.get("num_classes", 2), "An exported model", hint)


def _trace(network: nn.Module) -> onnx.ModelProto:
    """Trace a network into an ONNX graph that takes any size. The network is changed on the way."""
    rewrite_for_export(network)
    # The tracing exporter takes a tenth of the time of the newer one. The check at a second size stands in
    # for its warnings about what a trace may miss.
    free, buffer = {0: "batch", 1: "height", 2: "width"}, io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.zeros(1, *_TRACED_SHAPE, 3, dtype=torch.uint8),),
            buffer,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["probability"],
            dynamic_axes={"image": free, "probability": free},
            opset_version=18,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def _info(cfg: Config, segmentor: EncoderDecoder) -> ModelInfo:
    """Work out the exported file's metadata from the config and the model."""
    pipeline = cfg.test_dataloader.dataset.pipeline if cfg.get("test_dataloader") else []
    derived: dict = dict(
        name=Path(cfg.get("work_dir", "model")).name,
        threshold=segmentor.decode_head.threshold or 0.5,
        stretch_to=next((list(step["size"]) for step in pipeline if step["type"] == "ResizeBicubic"), None),
    )
    derived |= {key: value for key, value in cfg.get("export", {}).items() if key != "size_divisor"}
    if unknown := set(derived) - {field.name for field in dataclasses.fields(ModelInfo)}:
        raise InputError(f"export has no setting called {unknown.pop()}. docs/export.md lists them.")
    if derived.get("working_size", SMALLEST_TILE) < SMALLEST_TILE:
        raise InputError(f"export.working_size must be at least {SMALLEST_TILE}.")
    if cfg.get("load_from") in zoo.TERMS:
        derived.setdefault("terms", f"Those of its own data, and of {cfg.load_from}: {zoo.TERMS[cfg.load_from]}")
    return ModelInfo(**derived)
