"""The kinds of convolution that the networks share."""

import torch
from torch import Tensor, nn


def pointwise(in_channels: int, out_channels: int, bias: bool = True) -> nn.Conv2d:
    """Make a 1 x 1 convolution."""
    return nn.Conv2d(in_channels, out_channels, 1, bias=bias)


def depthwise(channels: int, kernel_size: int, bias: bool = True) -> nn.Conv2d:
    """Make a convolution that filters each channel by itself and keeps the size."""
    return nn.Conv2d(channels, channels, kernel_size, padding=kernel_size // 2, groups=channels, bias=bias)


class DilatedDepthwise(nn.Conv2d):
    """A 3 x 3 depthwise convolution with dilation 2, guarded against a fault in PyTorch.

    On a CPU, its weight gradient in bfloat16 and channels-last is wrong, with no error. So there it trains in float32.
    """

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, padding=2, dilation=2, groups=channels)

    def forward(self, x: Tensor) -> Tensor:
        is_low_precision = x.element_size() < 4 or torch.is_autocast_enabled("cpu")
        if not (x.is_cpu and is_low_precision and torch.is_grad_enabled()):
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            bias = None if self.bias is None else self.bias.float()
            return self._conv_forward(x.float(), self.weight.float(), bias).to(x.dtype)
