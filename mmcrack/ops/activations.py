"""Activations whose gradients autograd would work out in several passes over a wide map."""

from typing import Any

import torch
from torch import Tensor


def squared_relu(x: Tensor) -> Tensor:
    return _SquaredReLU.apply(x)


class _SquaredReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        y = x.relu().square_()
        ctx.save_for_backward(y)  # the next layer keeps it anyway
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        root = ctx.saved_tensors[0].sqrt()
        return torch.addcmul(root.new_zeros(()), grad, root, value=2, out=root)
