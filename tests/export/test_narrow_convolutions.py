import numpy as np
import pytest
import torch
from mmseg.models import SegDataPreProcessor
from torch import nn

from mmcrack.export.narrow_convolutions import widen_convolutions
from mmcrack.export.onnx_file import PictureToProbability, _trace
from mmcrack.inference.runtime import onnxruntime


class Layers(nn.Sequential):
    out_channels = 1

    def forward(self, x, mode):
        return super().forward(x)


@pytest.mark.parametrize(
    ("size", "stride", "divisor", "rgb", "rewritten"),
    [(3, 2, 16, True, 3), (7, 2, 8, False, 3), (3, 1, 4, True, 3), (1, 1, 16, False, 4), (3, 1, 2, True, 1)],
)
def test_widened_convolutions_give_the_same_result(size, stride, divisor, rgb, rewritten):
    torch.manual_seed(0)
    layers = Layers(
        nn.Conv2d(3, 12, size, stride, size // 2),
        nn.ReLU(),
        nn.Conv2d(12, 8, 3, padding=1, bias=False),
        nn.Conv2d(8, 4, 1),
        nn.ReLU(),
        nn.Conv2d(4, 1, 5, padding=2),
    )
    preprocessor = SegDataPreProcessor([120] * 3, [30, 50, 70], size_divisor=divisor, bgr_to_rgb=rgb)
    layers.__dict__["data_preprocessor"] = preprocessor
    network = PictureToProbability(layers).requires_grad_(False)
    graph = _trace(network)
    widen_convolutions(graph, preprocessor)
    assert sum(node.name.endswith("/Conv0") for node in graph.graph.node) == rewritten
    session = onnxruntime.InferenceSession(graph.SerializeToString(), providers=["CPUExecutionProvider"])
    for shape in ((1, 1, 1, 3), (2, 37, 21, 3), (1, 16, 48, 3)):
        pictures = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        assert np.allclose(session.run(None, {"image": pictures})[0], network(torch.tensor(pictures)), atol=1e-5)
