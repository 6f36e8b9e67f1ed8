"""The Encoder Module of "TransMF: Transformer-Based Multi-Scale Fusion Model for Crack Detection" (2022)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.layers.basic import LayerNorm2d
from mmcrack.models.layers.transmf_blocks import SwinStage, conv_block


@MODELS.register_module()
class TransMFEncoder(BaseModule):
    """Convolution blocks, each followed by pooling, then a patch embedding and Swin blocks.

    Args:
        swin_depth: 0 leaves out the Swin stage with its embedding; the last output is then only pooled.
    """

    def __init__(
        self,
        channels: Sequence[int] = (64, 128, 256),
        swin_depth: int = 4,
        patch_size: int = 4,
        norm_cfg: dict | None = None,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.size_divisor = 2 ** len(channels) * (patch_size if swin_depth else 1)
        self.blocks = nn.ModuleList(conv_block(*widths, norm_cfg) for widths in pairwise([3, *channels]))
        self.transformer = nn.Sequential()
        if swin_depth:
            width = channels[-1]
            embedding = nn.Conv2d(width, width, patch_size, patch_size)
            self.transformer.extend([embedding, LayerNorm2d(width, eps=1e-5), SwinStage(width, swin_depth)])

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Turn a (B, 3, H, W) picture into the maps e1, e2, e3 and e4, at strides 1, 2, 4 and 32."""
        if any(side % self.size_divisor for side in image.shape[2:]):
            height, width = (side + -side % self.size_divisor for side in image.shape[2:])
            raise ValueError(f"TransMF takes multiples of {self.size_divisor}: pad this input to {height} x {width}.")
        x, outputs = image.contiguous(memory_format=torch.channels_last), []
        for block in self.blocks:
            outputs.append(block(x))
            x = F.max_pool2d(outputs[-1], 2)
        return (*outputs, self.transformer(x))
