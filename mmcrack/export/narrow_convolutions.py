"""Rewriting an exported graph's narrow convolutions to suit ONNX Runtime's integer kernels.

Those read channels in fours and write them in sixteens. Pixels lie one after another in memory, so a narrow
convolution can work out several neighbours at once, as if they were the channels of one.
"""

import copy

import numpy as np
import onnx
from mmseg.models import SegDataPreProcessor
from onnx import NodeProto, helper, numpy_helper

from mmcrack.engine.one_channel import size_divisor
from mmcrack.inference.runtime import onnxruntime

_CELL, _FILTERS = 4, 16
_PADDED_PICTURE = "/Pad_output_0"  # what the exporter calls the segmentor's input

# Pads the picture with grey, and views each four pixels as three cells of four bytes.
_AS_CELLS = """as_cells (uint8[b, h, w, 3] image) => (float[b, 4, rows, columns] cells) {
    as_rows = Constant<value_ints = [0, 0, -1]>()
    in_fours = Constant<value_ints = [0, 0, -1, 4]>()
    bytes_each = Constant<value_ints = [1, 3]>()
    none_before = Constant<value_ints = [0, 0]>()
    axes = Constant<value_ints = [1, 2]>()
    size = Shape<start = 1, end = 3>(image)
    negated = Neg(size)
    missing = Mod(negated, divisor)
    after = Mul(missing, bytes_each)
    padding = Concat<axis = 0>(none_before, after)
    byte_rows = Reshape(image, as_rows)
    padded = Pad(byte_rows, padding, grey, axes)
    channels_last = Reshape(padded, in_fours)
    channels_first = Transpose<perm = [0, 3, 1, 2]>(channels_last)
    cells = DequantizeLinear(channels_first, one, grey)
}"""


def widen_convolutions(model: onnx.ModelProto, preprocessor: SegDataPreProcessor) -> None:
    """Rewrite the model's narrow convolutions, in place.

    The first convolution comes to read the picture's own bytes, with the normalisation in its weights. The result
    differs only in that the picture is padded with the mean grey, and not the mean colour.
    """
    graph = model.graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    plain = [node for node in graph.node if _is_plain(node) and all(name in stored for name in node.input[1:])]
    for node, width in zip(plain, _least_widths(model, plain), strict=True):
        weight, stride = stored[node.input[1]], helper.get_node_attr_value(node, "strides")[0]
        bias = stored[node.input[2]] if len(node.input) > 2 else np.zeros(len(weight), np.float32)
        if node.input[0] == _PADDED_PICTURE and preprocessor._enable_normalize and width * stride % _CELL == 0:
            mean, std = preprocessor.mean.float().numpy(), preprocessor.std.float().numpy()
            grey, weight = np.uint8(mean.mean().round()), weight / std
            bias = bias + (weight * (grey - mean)).sum(axis=(1, 2, 3))
            weight = weight if preprocessor._channel_conversion else weight[:, ::-1]
            _store(graph, grey=grey, one=np.float32(1), divisor=np.int64(size_divisor(preprocessor)))
            _insert(graph, 0, list(onnx.parser.parse_graph(_AS_CELLS).node))
            _replace(graph, node, "cells", weight, bias, stride, _CELL // stride, _CELL)
        elif (pixels := _FILTERS // len(weight)) > 1 and width % pixels == 0 and weight.shape[1] % _CELL == 0:
            _replace(graph, node, node.input[0], weight, bias, stride, pixels, weight.shape[1])
    graph.CopyFrom(onnx.utils.Extractor(model).extract_model(["image"], ["probability"]).graph)  # drops what is unread


def _is_plain(node: NodeProto) -> bool:
    """Say whether a node is a dense, square convolution that keeps the size or halves it."""
    options = {option.name: helper.get_attribute_value(option) for option in node.attribute}
    size = options.get("kernel_shape", [0])[0]
    plain = dict(group=1, dilations=[1, 1], kernel_shape=[size] * 2, pads=[size // 2] * 4)
    strides = (1, 2) if size > 1 else (1,)
    return node.op_type == "Conv" and size % 2 == 1 and any(options == plain | dict(strides=[n, n]) for n in strides)


def _least_widths(model: onnx.ModelProto, nodes: list[NodeProto]) -> list[int]:
    """Find the width of each node's output for the smallest picture. For any other it is a multiple of that."""
    probe = copy.deepcopy(model)
    probe.graph.output.extend(helper.make_empty_tensor_value_info(node.output[0]) for node in nodes)
    session = onnxruntime.InferenceSession(probe.SerializeToString(), providers=["CPUExecutionProvider"])
    return [output.shape[3] for output in session.run(None, {"image": np.zeros((1, 1, 1, 3), np.uint8)})[1:]]


def _replace(
    graph: onnx.GraphProto,
    node: NodeProto,
    source: str,
    weight: np.ndarray,
    bias: np.ndarray,
    stride: int,
    pixels: int,
    cell: int,
) -> None:
    """Replace a convolution by one that gives `pixels` neighbouring outputs at a time.

    The new one reads `source`, whose rows are divided into cells of `cell` values.
    """
    filters, channels, size, _ = weight.shape
    before, first = divmod(-(size // 2) * channels, cell)
    starts, step = first + np.arange(pixels) * stride * channels, pixels * stride * channels // cell
    cells = int(-(-(starts[-1] + size * channels) // cell))
    spread = np.zeros((pixels, filters, size, cells * cell), np.float32)
    for pixel, start in enumerate(starts):
        spread[pixel, :, :, start : start + size * channels] = weight.transpose(0, 2, 3, 1).reshape(filters, size, -1)
    name = f"{node.name}/"
    constants = dict(weight=spread.reshape(-1, size, cells, cell).transpose(0, 3, 1, 2), bias=np.tile(bias, pixels))
    _store(graph, name, shape=np.array([0, 0, -1, filters], np.int64), **constants)

    # The quantizer merges a ReLU only with a convolution that comes straight before it.
    readers = [other for other in graph.node if node.output[0] in other.input]
    relu = readers if [reader.op_type for reader in readers] == ["Relu"] else []
    pads = [size // 2, -before, size // 2, cells + before - step]
    steps: list[tuple[str, list[str], dict]] = [
        ("Conv", [name + "weight", name + "bias"], dict(strides=[stride, step], pads=pads)),
        *(("Relu", [], {}) for _ in relu),
        ("Transpose", [], dict(perm=[0, 2, 3, 1])),
        ("Reshape", [name + "shape"], {}),
        ("Transpose", [], dict(perm=[0, 3, 1, 2])),
    ]
    maps = [source, *(f"{name}{index}" for index in range(len(steps) - 1)), [node, *relu][-1].output[0]]
    nodes = [
        helper.make_node(kind, [maps[index], *extra], [maps[index + 1]], f"{name}{kind}{index}", **options)
        for index, (kind, extra, options) in enumerate(steps)
    ]
    _insert(graph, list(graph.node).index(node), nodes)
    for old in (node, *relu):
        graph.node.remove(old)


def _insert(graph: onnx.GraphProto, index: int, nodes: list[NodeProto]) -> None:
    for node in reversed(nodes):
        graph.node.insert(index, node)


def _store(graph: onnx.GraphProto, prefix: str = "", **values: np.ndarray | np.generic) -> None:
    graph.initializer.extend(numpy_helper.from_array(np.asarray(value), prefix + key) for key, value in values.items())
