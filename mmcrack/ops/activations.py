"""Activations whose gradients autograd would work out in several passes over a wide map."""

from typing import Any

import torch
from torch import Tensor


def squared_relu(x: Tensor) -> Tensor:
    return _SquaredReLU.apply(x)


class _SquaredReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        positive = x.relu()
        ctx.save_for_backward(positive)
        return positive * positive

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return torch.addcmul(grad.new_zeros(()), grad, *ctx.saved_tensors, value=2)
