"""Ordinary operations that take another form during ONNX export, because ONNX Runtime is slow at the usual one."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def crop(x: Tensor, height: int, width: int) -> Tensor:
    """Keep the top left of a (B, C, H, W) map."""
    # An exported graph pads its input first. If nothing is left to cut off then, a slice would only copy the map.
    is_needless = torch.onnx.is_in_onnx_export() and x.shape[2:] == (height, width)
    return x if is_needless else x[:, :, :height, :width]


def softmax_over_channels(x: Tensor) -> Tensor:
    """Apply the softmax to the channels of a (B, C, H, W) map."""
    if not torch.onnx.is_in_onnx_export():
        return x.softmax(dim=1).contiguous(memory_format=torch.channels_last)
    powers = (x - x.amax(dim=1, keepdim=True)).exp()
    return powers / powers.sum(dim=1, keepdim=True)


def sum_of_others(x: Tensor, later: bool = False) -> Tensor:
    """Give each token of a (B, C, T) tensor the sum of all the tokens before it, or of all the `later` ones."""
    return _OnnxSumOfOthers.apply(x, later) if torch.onnx.is_in_onnx_export() else _sum_of_others(x, later)


def _sum_of_others(x: Tensor, later: bool) -> Tensor:
    if later:
        return _sum_of_others(x.flip(-1), False).flip(-1)
    # Shifted, since subtracting x from the inclusive sum would cancel all the smaller terms beside a large one.
    return F.pad(x, (1, -1)).cumsum(-1)


class _OnnxSumOfOthers(torch.autograd.Function):
    """The same sums, which export as one ONNX `CumSum`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, later: bool) -> Tensor:
        return _sum_of_others(x, later)

    @staticmethod
    def symbolic(graph: Any, x: Any, later: bool) -> Any:
        """Write the sum between two transposes.

        ONNX Runtime is 25 times slower along the last axis than along another.
        """
        axis = graph.op("Constant", value_t=torch.tensor(1))
        sums = graph.op("CumSum", graph.op("Transpose", x, perm_i=[0, 2, 1]), axis, exclusive_i=1, reverse_i=int(later))
        return graph.op("Transpose", sums, perm_i=[0, 2, 1])
