"""Adaptive Multi-scale Cascaded Modulator (SCRWKV, Eq. 1 to 8)."""

import math

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.layers.basic import LayerNorm2d
from mmcrack.models.layers.convolutions import DilatedDepthwise, depthwise, pointwise
from mmcrack.models.layers.sizing import resize


def _separable(channels: int, kernel_size: int) -> nn.Sequential:
    return nn.Sequential(depthwise(channels, kernel_size), nn.GELU(), pointwise(channels, channels))


class LargeKernelGate(nn.Module):
    """Psi_K of Eq. 2."""

    def __init__(self, channels: int, kernel_size: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(pointwise(channels, channels), nn.GELU(), depthwise(channels, kernel_size))
        self.value = pointwise(channels, channels)
        self.out = pointwise(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.out(self.gate(x) * self.value(x))


def grid_average(x: Tensor, cells: int) -> Tensor:
    """Average a map down to a square grid, as `adaptive_avg_pool2d` does.

    This uses two matrix products, which export to ONNX for any size.
    """

    def bins(length: int) -> Tensor:
        cell = torch.arange(cells, device=x.device)[:, None]
        pixel = torch.arange(length, device=x.device)
        inside = (((pixel + 1) * cells > cell * length) & (pixel * cells < (cell + 1) * length)).to(x.dtype)
        return inside / inside.sum(dim=1, keepdim=True)

    batch, channels, height, width = x.shape
    rows = bins(height) @ x.permute(0, 2, 3, 1).reshape(batch, height, width * channels)
    return (bins(width) @ rows.view(batch, cells, width, channels)).permute(0, 3, 1, 2)


class GridAttention(nn.Module):
    """A coarse gate from 0 to 1, by attention among the cells of a grid (Eq. 6 and 7)."""

    def __init__(self, channels: int, cells: int = 5) -> None:
        super().__init__()
        self.cells = cells
        self.omega, self.beta = (
            nn.Sequential(nn.Linear(channels, channels // 2, bias=False), nn.ReLU(), nn.Linear(channels // 2, 1))
            for _ in range(2)
        )
        self.structure = nn.Parameter(torch.eye(cells**2))
        self.temperature = nn.Parameter(torch.ones(1))

    def forward(self, x: Tensor) -> Tensor:
        cells = grid_average(x, self.cells).flatten(2).transpose(1, 2)
        omega, beta = self.omega(cells), self.beta(cells)
        attention = (omega.transpose(1, 2) * self.structure / self.temperature).softmax(dim=-1)
        gate = (attention @ (omega + beta)).view(-1, 1, self.cells, self.cells)
        return resize(gate, x.shape[2:]).sigmoid()


@MODELS.register_module()
class AMCM(nn.Module):
    """A cascade of large-kernel gates, then four kernel sizes side by side. (B, C, H, W) in and out."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        if channels % 4:
            raise ValueError(f"AMCM needs a multiple of 4 channels, such as {channels + -channels % 4}.")
        third = math.ceil(channels / 3)
        self.thirds = [third, third, channels - 2 * third]
        self.norm = LayerNorm2d(channels)
        self.local = _separable(channels // 2, 3)
        self.value = pointwise(channels, channels)
        self.psi7 = LargeKernelGate(third, 7)
        self.project2 = pointwise(third, third)
        self.cascade_norm = LayerNorm2d(2 * third)
        self.psi9 = LargeKernelGate(2 * third, 9)
        self.project1 = pointwise(self.thirds[2], self.thirds[2])
        self.dilated = DilatedDepthwise(channels)
        self.scales = nn.ModuleList(_separable(channels // 4, size) for size in (5, 7, 9, 11))
        self.attention = GridAttention(channels)
        self.out = depthwise(channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        z = self._filter_at_four_sizes(self._cascade(self._modulate(x)))
        return x + self.out(z * self.attention(z))

    def _modulate(self, x: Tensor) -> Tensor:
        """Filter half of the channels locally, and multiply by a projection of the input (Eq. 1)."""
        first, second = self.norm(x).chunk(2, dim=1)
        return torch.cat([self.local(first), second], dim=1) * self.value(x)

    def _cascade(self, x: Tensor) -> Tensor:
        """Pass a third of the channels through both gates, a third through one, and a third through none (Eq. 3)."""
        q3, q2, q1 = x.split(self.thirds, dim=1)
        h = self.psi9(self.cascade_norm(torch.cat([self.project2(q2), self.psi7(q3)], dim=1)))
        return torch.cat([self.project1(q1), h], dim=1)

    def _filter_at_four_sizes(self, h: Tensor) -> Tensor:
        """Add a dilated convolution, then give each quarter of the channels its own kernel size (Eq. 4 and 5)."""
        quarters = (h + self.dilated(h)).chunk(4, dim=1)
        return torch.cat([scale(quarter) for scale, quarter in zip(self.scales, quarters, strict=True)], dim=1)
