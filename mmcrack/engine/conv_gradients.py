"""A convolution whose weight gradient avoids the slow paths of oneDNN, PyTorch's CPU back end.

In channels-last those paths are up to a third of a training step of SCRWKV.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv2d_weight

_FAST_WIDTH = 3  # oneDNN's depthwise weight gradient is vectorised only for kernels up to this wide


def same_size_conv2d(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Convolve with an odd, square kernel, dense or depthwise, and pad so as to keep the size."""
    if torch.is_autocast_enabled("cpu"):  # the backward pass runs outside autocast, on what was saved
        x, weight = (tensor.to(torch.get_autocast_dtype("cpu")) for tensor in (x, weight))
    return _SameSizeConv2d.apply(x, weight, bias)


class _SameSizeConv2d(torch.autograd.Function):
    """The convolution of `same_size_conv2d`, with its own backward pass."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        ctx.save_for_backward(x, weight)
        return _convolve(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        size, is_dense = weight.shape[-1], x.shape[1] == weight.shape[1]
        grad = grad.contiguous(memory_format=torch.channels_last)
        mirrored = (weight.transpose(0, 1) if is_dense else weight).flip(2, 3)
        weight_gradient = _dense_weight_gradient if is_dense else _depthwise_weight_gradient
        return (
            _convolve(grad, mirrored, None) if ctx.needs_input_grad[0] else None,
            weight_gradient(x, grad, size) if ctx.needs_input_grad[1] else None,
            grad.sum((0, 2, 3)) if ctx.needs_input_grad[2] else None,
        )


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    size = weight.shape[-1]
    # Dilating a 1 x 1 kernel changes nothing, except that PyTorch then uses oneDNN on a single thread too.
    return F.conv2d(x, weight, bias, 1, size // 2, 2 if size == 1 else 1, x.shape[1] // weight.shape[1])


def _dense_weight_gradient(x: Tensor, grad: Tensor, size: int) -> Tensor:
    """Return a dense kernel's gradient, by one matrix product for each of its positions.

    With both maps padded to one width, a position in the kernel is an offset into the flattened pixels.
    """
    if size > 1:
        x, grad = F.pad(x, (size // 2,) * 4), F.pad(grad, (0, size - 1, 0, size - 1))
    pixels, grads = (tensor.permute(0, 2, 3, 1).flatten(0, 2) for tensor in (x, grad))
    offsets = [row * x.shape[3] + column for row in range(size) for column in range(size)]
    taps = [_outer_sum(grads[: len(grads) - offset], pixels[offset:]) for offset in offsets]
    return torch.stack(taps, dim=-1).unflatten(-1, (size, size))


def _outer_sum(a: Tensor, b: Tensor) -> Tensor:
    """Return `a.T @ b`. With the narrower factor on the left, it is up to six times quicker."""
    return a.T @ b if a.shape[1] <= b.shape[1] else (b.T @ a).T


def _depthwise_weight_gradient(x: Tensor, grad: Tensor, size: int) -> Tensor:
    """Return a depthwise kernel's gradient, worked out in upright strips that are narrow enough for the fast path."""
    channels, width = x.shape[1], x.shape[3]
    padded = F.pad(x, (size // 2, size // 2))
    strips = []
    for left in range(0, size, _FAST_WIDTH):
        columns = min(_FAST_WIDTH, size - left)
        window = padded[..., left : left + width + columns - 1].contiguous(memory_format=torch.channels_last)
        strips.append(conv2d_weight(window, (channels, 1, size, columns), grad, 1, (size // 2, 0), 1, channels))
    return torch.cat(strips, dim=-1)
