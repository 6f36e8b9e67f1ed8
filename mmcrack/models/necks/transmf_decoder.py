"""The Decoder Module of TransMF."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.layers.basic import LayerNorm2d
from mmcrack.models.layers.convolutions import pointwise
from mmcrack.models.layers.sizing import resize
from mmcrack.models.layers.transmf_blocks import SwinStage, conv_block


@MODELS.register_module()
class TransMFDecoder(BaseModule):
    """The encoder mirrored: Swin blocks and patch expanding, then convolution blocks that each double the size.

    Takes the same arguments as `TransMFEncoder`.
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
        width = channels[-1]
        self.transformer = nn.Sequential()
        if swin_depth:
            expand = [pointwise(width, width * patch_size**2, bias=False), nn.PixelShuffle(patch_size)]
            self.transformer.extend([SwinStage(width, swin_depth), *expand, LayerNorm2d(width, eps=1e-5)])
        self.blocks = nn.ModuleList(conv_block(*widths, norm_cfg) for widths in pairwise([width, *channels[::-1]]))

    def forward(self, encoded: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Return e1 to e4, followed by d1 to d4 at strides 1, 2, 4 and 8."""
        decoded = [self.transformer(encoded[-1]).contiguous(memory_format=torch.channels_last)]
        for block, skip in zip(self.blocks, encoded[-2::-1], strict=True):
            decoded.append(resize(block(decoded[-1]), skip.shape[2:]))
        return (*encoded, *reversed(decoded))
