"""A U-Net decoder as a head, which MMSegmentation has only inside its U-Net backbone."""

from collections.abc import Sequence
from typing import Any

from mmseg.models.backbones.unet import BasicConvBlock
from mmseg.models.utils import UpConvBlock
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.decode_heads.base import CrackHead


@MODELS.register_module()
class UNetHead(CrackHead):
    """Climbs from the coarsest level, doubling the size and merging in the next.

    Args:
        in_channels: the levels, fine to coarse.
        stage_channels: the width after merging in each level but the coarsest, fine to coarse.
    """

    def __init__(
        self, in_channels: Sequence[int], stage_channels: Sequence[int], num_convs: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(in_channels, stage_channels[0], **kwargs)
        below = [*stage_channels[1:], in_channels[-1]]
        upsample = dict(type="InterpConv", conv_first=True)
        self.stages = nn.ModuleList(
            UpConvBlock(BasicConvBlock, *widths, num_convs, norm_cfg=self.norm_cfg, upsample_cfg=upsample)
            for widths in zip(below, in_channels[:-1], stage_channels, strict=True)
        )

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        *skips, x = self._transform_inputs(inputs)
        for stage, skip in zip(reversed(self.stages), reversed(skips), strict=True):
            x = stage(skip, x)
        return self.cls_seg(x)
