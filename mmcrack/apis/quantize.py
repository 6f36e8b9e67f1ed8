"""From a float32 ONNX file to one whose convolutions work in 8-bit integers."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch.nn.functional as F
from mmengine.config import Config
from mmseg.registry import DATASETS
from torch import nn

from mmcrack.datasets.sampler import SeededSampler
from mmcrack.errors import InputError
from mmcrack.inference.runtime import OnnxModel

_PICTURES = 96  # to set the ranges, and as many again to check the result
_LEAST_AGREEMENT = 0.98
_NARROWEST = 16  # a convolution with fewer channels is quicker in float32


def add_fourth_colour(network: nn.Module) -> None:
    """Give the first convolution an empty input channel: the fast integer kernels take them in fours."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.in_channels == 3 and layer.groups == 1:
            layer.weight = nn.Parameter(F.pad(layer.weight, (0, 0, 0, 0, 0, 1)), requires_grad=False)
            layer.register_forward_pre_hook(lambda _, inputs: F.pad(inputs[0], (0, 0, 0, 0, 0, 1)))


def quantize(path: Path, cfg: Config) -> float:
    """Replace the file. Returns the F1 of its masks against the float32 ones, on training pictures."""
    dataset = DATASETS.build(cfg.train_dataloader.dataset)
    indices = itertools.islice(SeededSampler(dataset, seed=0), 2 * _PICTURES)
    pictures = [dataset[index]["inputs"].flip(0).permute(1, 2, 0).contiguous().numpy() for index in indices]
    exact = _masks(path, pictures[_PICTURES:])
    _to_int8(path, pictures[:_PICTURES])
    rounded = _masks(path, pictures[_PICTURES:])
    agreement = 2 * int((exact & rounded).sum()) / max(int(exact.sum() + rounded.sum()), 1)
    if agreement < _LEAST_AGREEMENT:
        raise InputError(
            f"In 8 bits the model's masks have an F1 of only {agreement:.3f} against its own, so it was not written. "
            "Export it without --int8."
        )
    return agreement


def _masks(path: Path, pictures: Sequence[np.ndarray]) -> np.ndarray:
    model = OnnxModel(path)
    return np.concatenate([model(picture).ravel() > model.info.threshold for picture in pictures])


def _to_int8(path: Path, pictures: Sequence[np.ndarray]) -> None:
    # Imported here, after mmcrack.inference.runtime has turned the library's usage reports off.
    from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

    feeds = ({"image": picture[None]} for picture in pictures)

    class Pictures(CalibrationDataReader):
        def get_next(self) -> dict | None:
            return next(feeds, None)

    graph = onnx.load(path).graph
    channels = {weight.name: max(weight.dims[:2], default=0) for weight in graph.initializer}
    is_wide = [node.op_type == "Conv" and channels.get(node.input[1], 0) >= _NARROWEST for node in graph.node]
    logging.disable(logging.WARNING)  # it advises steps that a traced graph does not need
    try:
        quantize_static(
            path,
            path,
            Pictures(),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=[node.name for node in graph.node[np.flatnonzero(is_wide)[-1] + 1 :]],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # with all 8 bits of weight, a processor without VNNI overflows
        )
    finally:
        logging.disable(logging.NOTSET)
