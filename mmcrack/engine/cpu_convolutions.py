"""A pass that makes a model's convolutions quicker to train on a CPU. Its weights and results stay the same."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmcrack.engine.conv_gradients import same_size_conv2d
from mmcrack.models.layers.convolutions import DilatedDepthwise
from mmcrack.models.layers.sizing import pad_to_multiple


def speed_up_convolutions(model: nn.Module) -> None:
    """Give each stock convolution of the model the quicker class that suits it, if there is one."""
    for layer in model.modules():
        if type(layer) in (nn.Conv2d, DilatedDepthwise):
            layer.__class__ = _quicker_class(layer)  # type: ignore[arg-type]


def _quicker_class(layer: nn.Conv2d) -> type[nn.Conv2d]:
    """Return the class to give a convolution, which is its own if there is no quicker one."""

    def has(size: int, stride: int, padding: int, dilation: int = 1) -> bool:
        shape = (layer.kernel_size, layer.stride, layer.padding, layer.dilation)
        return layer.padding_mode == "zeros" and shape == tuple((n, n) for n in (size, stride, padding, dilation))

    size = layer.kernel_size[0]
    keeps_size = size % 2 == 1 and has(size, 1, size // 2)
    if layer.groups == 1:
        return _Patches if has(size, size, 0) else _Dense if keeps_size else type(layer)
    if layer.groups == layer.in_channels == layer.out_channels:
        if has(3, 1, 2, dilation=2):
            return _InterleavedDepthwise
        if keeps_size and size != 3:
            return _ChannelScale if size == 1 else _LargeDepthwise
    elif layer.groups == layer.out_channels and keeps_size:
        return _GroupSum
    return type(layer)


class _Patches(nn.Conv2d):
    """A dense convolution whose stride is its size, such as 1 x 1. It is one matrix product."""

    def forward(self, x: Tensor) -> Tensor:
        if not torch.is_grad_enabled() and torch.get_num_threads() > 1:  # PyTorch's own forward pass is then quicker
            return super().forward(x)
        size, pixels = self.kernel_size[0], x.permute(0, 2, 3, 1)
        if size > 1:
            rows, columns = x.shape[2] // size, x.shape[3] // size
            pixels = pixels[:, : rows * size, : columns * size].unflatten(2, (columns, size))
            pixels = pixels.unflatten(1, (rows, size)).transpose(2, 3).flatten(3)
        matrix = self.weight.permute(0, 2, 3, 1).flatten(1)
        if torch.is_autocast_enabled("cpu"):
            return F.linear(pixels.contiguous(), matrix, self.bias).permute(0, 3, 1, 2)
        return same_size_conv2d(pixels.permute(0, 3, 1, 2), matrix[..., None, None], self.bias)


class _Dense(nn.Conv2d):
    """A dense convolution that keeps the size. PyTorch's gradient is slow only in float32."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) if torch.is_autocast_enabled("cpu") else same_size_conv2d(x, self.weight, self.bias)


class _LargeDepthwise(nn.Conv2d):
    """A depthwise convolution of 5 x 5 or more."""

    def forward(self, x: Tensor) -> Tensor:
        return same_size_conv2d(x, self.weight, self.bias)


class _ChannelScale(nn.Conv2d):
    """A 1 x 1 depthwise convolution, which only scales and shifts each channel."""

    def forward(self, x: Tensor) -> Tensor:
        scale = self.weight[:, 0].to(x.dtype)
        return x * scale if self.bias is None else torch.addcmul(self.bias[:, None, None].to(x.dtype), x, scale)


class _GroupSum(nn.Conv2d):
    """A convolution with one output channel for each group, run as a depthwise convolution and a sum."""

    def forward(self, x: Tensor) -> Tensor:
        filters = self.weight.flatten(0, 1)[:, None]
        filtered = F.conv2d(x, filters, padding=self.padding, groups=self.in_channels).permute(0, 2, 3, 1)
        members = filtered.new_ones(self.in_channels // self.groups)
        sums = torch.mv(filtered.reshape(-1, len(members)), members)  # five times quicker than `sum`
        sums = sums.view(*filtered.shape[:3], -1)
        return (sums if self.bias is None else sums + self.bias.to(sums.dtype)).permute(0, 3, 1, 2)


class _InterleavedDepthwise(nn.Conv2d):
    """A 3 x 3 depthwise convolution with dilation 2, run undilated on the four interleaved half-size maps.

    That also avoids the wrong bfloat16 gradient that `DilatedDepthwise` guards against.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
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
