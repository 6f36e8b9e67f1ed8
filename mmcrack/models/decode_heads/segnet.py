"""The decoder of SegNet (Badrinarayanan et al., TPAMI 2017)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.decode_heads.base import CrackHead


@MODELS.register_module()
class SegNetHead(CrackHead):
    """Takes a VGG's maps from before each pooling, and undoes each pooling at the places of its maxima."""

    def __init__(
        self,
        in_channels: Sequence[int] = (64, 128, 256, 512, 512),
        num_convs: Sequence[int] = (1, 2, 3, 3, 3),
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, in_channels[0], **kwargs)
        self.stages = nn.ModuleList()
        for width, out_width, count in zip(in_channels, [in_channels[0], *in_channels], num_convs, strict=False):
            widths = pairwise([width] * count + [out_width])
            self.stages.append(nn.Sequential(*(ConvModule(*io, 3, padding=1, norm_cfg=self.norm_cfg) for io in widths)))

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        maps = self._transform_inputs(inputs)
        x = F.max_pool2d(maps[-1], 2)
        for stage, skip in zip(reversed(self.stages), reversed(maps), strict=True):
            _, places = F.max_pool2d(skip, 2, return_indices=True)
            x = stage(x.new_zeros(skip.shape).flatten(2).scatter(2, places.flatten(2), x.flatten(2)).view(skip.shape))
        return self.cls_seg(x)
