import copy

import pytest
import torch
from torch import nn

from mmcrack.engine.cpu_convolutions import speed_up_convolutions
from mmcrack.models.layers.convolutions import DilatedDepthwise, depthwise, pointwise

QUICKER = [pointwise(8, 5), pointwise(8, 13, bias=False), nn.Conv2d(8, 6, 3, padding=1), nn.Conv2d(8, 6, 2, 2)]
QUICKER += [DilatedDepthwise(8), nn.Conv2d(8, 8, 3, padding=2, dilation=2, groups=8, bias=False)]
QUICKER += [nn.Conv2d(8, 2, 3, padding=1, groups=2), depthwise(8, 1, bias=False)]
QUICKER += [depthwise(8, size) for size in (1, 5, 7, 9, 11)]
UNUSUAL = [nn.Conv2d(8, 4, (1, 3), padding=(0, 1)), nn.Conv2d(8, 4, 3, padding=1, padding_mode="reflect")]
UNUSUAL += [nn.Conv2d(8, 4, 1, 2), nn.Conv2d(8, 16, 5, padding=2, groups=8), nn.Conv2d(8, 4, 3, padding="same")]


def sped_up(layer):
    quick = copy.deepcopy(layer)
    speed_up_convolutions(quick)
    return quick


def value_and_gradients(layer, x, bfloat16=False):
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        y = layer(x).float()
    upstream = torch.rand(y.shape, generator=torch.Generator().manual_seed(0))
    return [y, *torch.autograd.grad(y, [x, *layer.parameters()], upstream)]


@pytest.mark.parametrize("layer", QUICKER + UNUSUAL, ids=repr)
@pytest.mark.parametrize("shape", [(2, 8, 7, 13), (1, 8, 2, 4)])
def test_the_pass_changes_no_value_and_no_gradient(layer, shape):
    x, quick = torch.randn(shape).contiguous(memory_format=torch.channels_last).requires_grad_(), sped_up(layer)
    assert (type(quick) is type(layer)) == (layer in UNUSUAL)
    torch.testing.assert_close(value_and_gradients(quick, x), value_and_gradients(layer, x), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("layer", [*map(sped_up, QUICKER), DilatedDepthwise(8)], ids=repr)
def test_bfloat16_matches_pytorch_in_float32(layer):
    torch.manual_seed(0)
    x, plain = torch.randn(2, 8, 12, 18).contiguous(memory_format=torch.channels_last), copy.deepcopy(layer)
    plain.__class__ = nn.Conv2d
    actual, expected = value_and_gradients(layer, x.requires_grad_(), bfloat16=True), value_and_gradients(plain, x)
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours - theirs).norm() < 0.03 * theirs.norm()
