"""SCRWKV's head, and SCSegamba's, which differs only in how it fuses the levels."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.decode_heads.base import CrackHead
from mmcrack.models.layers.basic import Bottleneck, LayerNorm2d
from mmcrack.models.layers.convolutions import depthwise, pointwise
from mmcrack.models.layers.dysample import DySample
from mmcrack.ops.onnx_forms import crop, softmax_over_channels


class DySampleHead(CrackHead):
    """Bring each level to `channels` at the finest size, fuse their concatenation, and narrow it to a logit.

    The levels come fine to coarse, each half the size of the one before.
    """

    def __init__(
        self,
        in_channels: Sequence[int] = (16, 32, 64, 128),
        channels: int = 8,
        dropout_ratio: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, 1, **kwargs)
        self.levels, self.level_channels = len(in_channels), channels
        self.embed = nn.ModuleList(
            nn.Sequential(pointwise(width, channels), DySample(channels, 2**level) if level else nn.Identity())
            for level, width in enumerate(in_channels)
        )
        self.narrow = nn.Sequential(
            Bottleneck(self.levels * channels, max(channels // 4, 1), channels),
            nn.Dropout(dropout_ratio),
            Bottleneck(channels, 1, 1),
        )

    @abstractmethod
    def fuse(self, levels: list[Tensor]) -> Tensor:
        """Fuse L maps of (B, D, H, W) into one of (B, L * D, H, W)."""

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        maps = self._transform_inputs(inputs)
        height, width = maps[0].shape[2:]
        levels = [crop(embed(x), height, width) for embed, x in zip(self.embed, maps, strict=True)]
        return self.conv_seg(self.narrow(self.fuse(levels)))


@MODELS.register_module()
class CSHFHead(DySampleHead):
    """Cross-Scale Harmonic Fusion (SCRWKV, Eq. 19 to 22): each pixel weighs the levels, and the sum gates them."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = self.levels * self.level_channels
        self.level_vectors = nn.Parameter(torch.randn(self.levels, self.level_channels, 1, 1))
        self.weigh = pointwise(width, self.levels)
        self.expand = pointwise(self.level_channels, width)
        self.norm = LayerNorm2d(width)

    def fuse(self, levels: list[Tensor]) -> Tensor:
        stacked, vectors = torch.cat(levels, dim=1), self.level_vectors.reshape(1, -1, 1, 1)
        # The level vectors enter linearly, so they can be added to small results and not to the wide map.
        weights = softmax_over_channels(self.weigh(stacked) + F.conv2d(vectors, self.weigh.weight))
        blend = F.conv2d(weights, self.level_vectors.transpose(0, 1))
        wide = self.level_vectors.dtype  # under autocast, a CPU would broadcast bfloat16 three times more slowly
        for level, weight in zip(levels, weights.to(wide).split(1, dim=1), strict=True):
            blend = torch.addcmul(blend, level, weight)
        return self.norm(self.expand(blend).mul_(stacked))


def _low_rank_unit(channels: int, kernel_size: int) -> nn.Sequential:
    rank = channels // 8
    return nn.Sequential(
        pointwise(channels, rank),
        depthwise(rank, kernel_size, bias=False),
        pointwise(rank, channels, bias=False),
        nn.GroupNorm(2, channels),
        nn.ReLU(inplace=True),
    )


@MODELS.register_module()
class MFSHead(DySampleHead):
    """The multi-scale feature segmentation head of SCSegamba (Liu et al., CVPR 2025): one gated block."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = self.levels * self.level_channels
        self.value = nn.Sequential(_low_rank_unit(width, 3), _low_rank_unit(width, 3))
        self.gate = _low_rank_unit(width, 1)
        self.out = _low_rank_unit(width, 1)

    def fuse(self, levels: list[Tensor]) -> Tensor:
        x = torch.cat(levels, dim=1)
        return x + self.out(self.value(x) * self.gate(x))
