"""Convolutions that are faster on a CPU than `nn.Conv2d`, with the same parameters and results.

On other devices and in export they are plain `nn.Conv2d`.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmcrack.models.layers.sizing import pad_to_multiple
from mmcrack.ops.conv_gradients import same_size_conv2d


def _runs_on_cpu(x: Tensor) -> bool:
    return x.device.type == "cpu" and not torch.jit.is_tracing()


def _trains_on_cpu(x: Tensor) -> bool:
    return _runs_on_cpu(x) and torch.is_grad_enabled()


def project(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """A 1 x 1 convolution."""
    if not _runs_on_cpu(x):
        return F.conv2d(x, weight, bias)
    if torch.is_autocast_enabled("cpu"):
        return F.linear(x.permute(0, 2, 3, 1).contiguous(), weight.flatten(1), bias).permute(0, 3, 1, 2)
    return same_size_conv2d(x, weight, bias)


class Conv2d(nn.Conv2d):
    """Square kernels and zero padding only."""

    def forward(self, x: Tensor) -> Tensor:
        size, stride, padding = self.kernel_size[0], self.stride[0], int(self.padding[0])
        is_depthwise = self.groups == self.in_channels == self.out_channels
        if not _runs_on_cpu(x) or self.dilation != (1, 1):
            return super().forward(x)
        if size == stride and self.groups == 1 and padding == 0:
            return _project_patches(x, self.weight, self.bias)
        if is_depthwise and size == stride == 1 and self.bias is not None:
            return torch.addcmul(self.bias[:, None, None].to(x.dtype), x, self.weight[:, 0].to(x.dtype))
        is_slow = size > 3 if is_depthwise else self.groups == 1 and not torch.is_autocast_enabled("cpu")
        if is_slow and stride == 1 and size == 2 * padding + 1:
            return same_size_conv2d(x, self.weight, self.bias)
        return super().forward(x)


def _project_patches(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A convolution whose stride is its size."""
    size = weight.shape[-1]
    if size > 1:
        rows, columns = x.shape[2] // size, x.shape[3] // size
        pixels = x[:, :, : rows * size, : columns * size].permute(0, 2, 3, 1)
        patches = pixels.unflatten(2, (columns, size)).unflatten(1, (rows, size)).transpose(2, 3)
        x = patches.flatten(3).permute(0, 3, 1, 2)
    return project(x, weight.permute(0, 2, 3, 1).flatten(1)[..., None, None], bias)


class GroupSum(nn.Conv2d):
    """3 x 3 with one output channel for each group, run as a depthwise convolution and a sum."""

    bias: Tensor

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, padding=1, groups=out_channels)

    def forward(self, x: Tensor) -> Tensor:
        if not _runs_on_cpu(x):
            return super().forward(x)
        filtered = F.conv2d(x, self.weight.view(-1, 1, 3, 3), padding=1, groups=self.in_channels).permute(0, 2, 3, 1)
        members = filtered.new_ones(self.in_channels // self.groups)
        sums = torch.mv(filtered.reshape(-1, len(members)), members)  # five times quicker than `sum`
        return (sums.view(*filtered.shape[:3], -1) + self.bias.to(sums.dtype)).permute(0, 3, 1, 2)


def pointwise(in_channels: int, out_channels: int, bias: bool = True) -> Conv2d:
    return Conv2d(in_channels, out_channels, 1, bias=bias)


def depthwise(channels: int, kernel_size: int, bias: bool = True) -> Conv2d:
    return Conv2d(channels, channels, kernel_size, padding=kernel_size // 2, groups=channels, bias=bias)


class DilatedDepthwise(nn.Conv2d):
    """3 x 3 with dilation 2, trained as an undilated convolution of the four interleaved half-size maps.

    That also keeps clear of a fault in PyTorch: on a CPU, the bfloat16 channels-last weight gradient of a
    dilated depthwise convolution is wrong.
    """

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, padding=2, dilation=2, groups=channels)

    def forward(self, x: Tensor) -> Tensor:
        if not _trains_on_cpu(x):
            return super().forward(x)
        batch, channels, height, width = x.shape
        rows, columns = (height + 1) // 2, (width + 1) // 2
        even = pad_to_multiple(x, 2) if height % 2 or width % 2 else x
        blocks = even.permute(0, 2, 3, 1).reshape(batch, rows, 2, columns, 2, channels)
        phases = blocks.permute(0, 2, 4, 1, 3, 5).reshape(4 * batch, rows, columns, channels)
        phases = F.conv2d(phases.permute(0, 3, 1, 2), self.weight, self.bias, padding=1, groups=channels)
        blocks = phases.permute(0, 2, 3, 1).reshape(batch, 2, 2, rows, columns, channels)
        even = blocks.permute(0, 3, 1, 4, 2, 5).reshape(batch, 2 * rows, 2 * columns, channels)
        return even[:, :height, :width].permute(0, 3, 1, 2)
