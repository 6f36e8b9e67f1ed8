"""The Muon optimiser (Jordan et al., 2024), for networks with convolutions. docs/results.md compares it with AdamW."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from mmseg.registry import OPTIMIZERS
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_SMALLEST_MATRIX = 8


@OPTIMIZERS.register_module()
class ConvMuon(torch.optim.AdamW):
    """Orthogonalised momentum for dense convolutions and linear layers, and AdamW for all else.

    Updates are scaled to AdamW's usual size, so both share one learning rate. PyTorch's Muon takes no
    convolutions, and timm's works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, params: Iterable, momentum: float = 0.9, **kwargs: Any) -> None:
        super().__init__(params, **kwargs)
        self.momentum = momentum

    @torch.no_grad()
    def step(self, closure: Callable | None = None) -> Any:
        gradients = {}
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.ndim > 1 and min(weight.shape[:2]) >= _SMALLEST_MATRIX:
                    gradients[weight], weight.grad = weight.grad, None  # hidden from AdamW
                    self._update(weight, gradients[weight], group["lr"], group["weight_decay"])
        super().step(closure)
        for weight, gradient in gradients.items():
            weight.grad = gradient

    def _update(self, weight: Tensor, gradient: Tensor, lr: float, weight_decay: float) -> None:
        state = self.state[weight]
        if not state:
            state.update(step=torch.zeros(()), average=torch.zeros_like(weight))  # AdamW's loader wants a step
        average = state["average"].lerp_(gradient, 1 - self.momentum)
        direction = orthogonalize(gradient.lerp(average, self.momentum).flatten(1))
        weight.mul_(1 - lr * weight_decay)
        weight.sub_(direction.reshape(weight.shape), alpha=0.2 * lr * max(direction.shape) ** 0.5)


def orthogonalize(matrix: Tensor) -> Tensor:
    """Bring a matrix's singular values near 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
