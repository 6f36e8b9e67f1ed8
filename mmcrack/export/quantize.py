"""From a float32 ONNX file to one that works in 8-bit integers."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from mmengine.config import Config
from mmseg.models import SegDataPreProcessor
from mmseg.registry import DATASETS

from mmcrack.datasets.sampler import SeededSampler
from mmcrack.errors import InputError
from mmcrack.export.narrow_convolutions import widen_convolutions
from mmcrack.inference.runtime import OnnxModel
from mmcrack.scoring.metrics import f1

_PICTURES = 96  # to set the ranges, and as many again to check the result
_LEAST_AGREEMENT = 0.98
_FROZEN = "/backbone/context/"
_WEIGHTS: dict = dict(per_channel=True, reduce_range=True)  # with all 8 bits, a processor without VNNI overflows


def sample_pictures(cfg: Config) -> list[np.ndarray]:
    """Draw training samples, as RGB uint8."""
    dataset = DATASETS.build(cfg.train_dataloader.dataset)
    indices = itertools.islice(SeededSampler(dataset, seed=0), 2 * _PICTURES)
    return [dataset[index]["inputs"].flip(0).permute(1, 2, 0).contiguous().numpy() for index in indices]


def quantize(
    path: Path, preprocessor: SegDataPreProcessor, pictures: Sequence[np.ndarray], least_agreement: float | None
) -> float:
    """Replace the file. Returns the F1 of its masks against the float32 ones, which must reach `least_agreement`."""
    exact = _masks(path, pictures[_PICTURES:])
    if not exact.any():
        raise InputError("The model marks nothing in its training pictures, so --int8 cannot be checked against it.")
    _quantize_convolutions(path, preprocessor, pictures[:_PICTURES])
    quantize_encoder(path)
    rounded = _masks(path, pictures[_PICTURES:])
    agreement = float(f1(np.array([(exact & rounded).sum(), (rounded & ~exact).sum(), (exact & ~rounded).sum()])))
    if agreement < (least_agreement or _LEAST_AGREEMENT):
        raise InputError(
            f"In 8 bits the model's masks have an F1 of only {agreement:.3f} against its own, so it was not written. "
            "Export it without --int8."
        )
    return agreement


def quantize_encoder(path: Path) -> None:
    """Replace the file by one whose frozen encoder, if it has one, multiplies in 8 bits. This needs no pictures."""
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    products = [
        node
        for node in model.graph.node
        if _FROZEN in node.name and node.op_type == "MatMul" and node.input[1] in stored
    ]
    for node in products:  # named as in a checkpoint, so that `read_checkpoint` can find them again
        layer = node.name.split(_FROZEN)[1].removesuffix("/MatMul").replace("/", ".")
        stored[node.input[1]].name = node.input[1] = f"backbone.context.vit.{layer}.weight"
    if products:
        with _without_advice():
            names = [node.name for node in products]
            quantize_dynamic(model, path, op_types_to_quantize=["MatMul"], nodes_to_quantize=names, **_WEIGHTS)


def _masks(path: Path, pictures: Sequence[np.ndarray]) -> np.ndarray:
    model = OnnxModel(path)
    return np.concatenate([model(picture).ravel() > model.info.threshold for picture in pictures])


def _quantize_convolutions(path: Path, preprocessor: SegDataPreProcessor, pictures: Sequence[np.ndarray]) -> None:
    """Replace the file by one whose convolutions work in 8 bits, with ranges that suit these pictures."""
    # Imported here, after mmcrack.inference.runtime has turned the library's usage reports off.
    from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

    feeds = ({"image": picture[None]} for picture in pictures)

    class Pictures(CalibrationDataReader):
        def get_next(self) -> dict | None:
            return next(feeds, None)

    model = onnx.load(path)
    widen_convolutions(model, preprocessor)
    with _without_advice():
        quantize_static(
            model,
            path,
            Pictures(),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=[node.name for node in model.graph.node if _FROZEN in node.name],
            activation_type=QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},  # the usual range of a picture, and not the widest of all
            **_WEIGHTS,
        )


@contextmanager
def _without_advice() -> Iterator[None]:
    """Silence the quantizer, which advises steps that a traced graph does not need."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
