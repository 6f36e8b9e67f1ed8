"""Deeply supervised heads: each level makes a full-size map, and a 1 x 1 convolution fuses them."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.decode_heads.base import CrackHead
from mmcrack.models.layers.convolutions import pointwise
from mmcrack.models.layers.sizing import resize


class SideOutputHead(CrackHead):
    """The loss is that of the fused map plus that of each of the first `supervised` side maps.

    Args:
        prior: the share of crack that the untrained head predicts. Cracks are so rare that starting from one
            half teaches the network to answer "no crack" first.
    """

    def __init__(
        self, in_channels: Sequence[int], levels: int, supervised: int, prior: float = 0.01, **kwargs: Any
    ) -> None:
        super().__init__(in_channels, levels, **kwargs)
        self.supervised, self.prior_logit = supervised, math.log(prior / (1 - prior))
        self.conv_seg = pointwise(levels * self.out_channels, self.out_channels)
        self.conv_seg.weight.data[..., 0, 0] = torch.eye(self.out_channels).repeat(1, levels) / levels
        nn.init.zeros_(self.conv_seg.bias)  # type: ignore[arg-type]

    @abstractmethod
    def side_maps(self, maps: Sequence[Tensor]) -> list[Tensor]:
        """Return a (B, `out_channels`, H, W) map of logits for each level."""

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.conv_seg(torch.cat(self.side_maps(self._transform_inputs(inputs)), dim=1))

    def loss(self, inputs: Sequence[Tensor], batch_data_samples: list, train_cfg: dict) -> dict[str, Tensor]:
        sides = self.side_maps(self._transform_inputs(inputs))
        losses = self.loss_by_feat(self.conv_seg(torch.cat(sides, dim=1)), batch_data_samples)
        for level, side in enumerate(sides[: self.supervised], start=1):
            side_losses = self.loss_by_feat(side, batch_data_samples)
            losses |= {f"side{level}.{name}": value for name, value in side_losses.items()}
        return losses

    def _start_at_prior(self, layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
        bias: Any = layer.bias
        nn.init.constant_(bias, self.prior_logit)
        if self.out_channels > 1:
            nn.init.zeros_(bias[:1])  # the background's
        return layer


@MODELS.register_module()
class TransMFFusionHead(SideOutputHead):
    """TransMF's Fusion Module, with the loss of its Eq. 10.

    Args:
        in_channels: the encoder's levels, fine to coarse, and then the decoder's.
    """

    def __init__(
        self,
        in_channels: Sequence[int] = (64, 128, 256, 256) * 2,
        channels: int = 64,
        supervised: int = 3,
        **kwargs: Any,
    ) -> None:
        levels = len(in_channels) // 2
        super().__init__(in_channels, levels, supervised, **kwargs)
        self.sides = nn.ModuleList()
        for level in range(levels):
            stride = 2**level
            size, padding = (2 * stride, stride // 2) if level else (3, 1)
            to_map = self._start_at_prior(nn.ConvTranspose2d(channels, self.out_channels, size, stride, padding))
            merge = pointwise(in_channels[level] + in_channels[levels + level], channels)
            self.sides.append(nn.Sequential(merge, nn.ReLU(), to_map))

    def side_maps(self, maps: Sequence[Tensor]) -> list[Tensor]:
        encoded, decoded = maps[: len(self.sides)], maps[len(self.sides) :]
        return [
            side(torch.cat([resize(e, d.shape[2:]), d], dim=1))
            for side, e, d in zip(self.sides, encoded, decoded, strict=True)
        ]


@MODELS.register_module()
class HEDHead(SideOutputHead):
    """The side outputs of HED (Xie and Tu, ICCV 2015) and of DeepCrack (Liu et al., 2019)."""

    def __init__(self, in_channels: Sequence[int] = (64, 128, 256, 512, 512), **kwargs: Any) -> None:
        super().__init__(in_channels, len(in_channels), len(in_channels), **kwargs)
        self.sides = nn.ModuleList(self._start_at_prior(pointwise(width, self.out_channels)) for width in in_channels)

    def side_maps(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return [resize(side(x), maps[0].shape[2:]) for side, x in zip(self.sides, maps, strict=True)]
