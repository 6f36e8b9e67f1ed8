"""The decoder of the small network."""

from collections.abc import Sequence
from typing import Any

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.decode_heads.base import CrackHead
from mmcrack.models.layers.convolutions import Conv2d, depthwise, pointwise


def _normalised(convolution: nn.Conv2d) -> list[nn.Module]:
    return [convolution, nn.BatchNorm2d(convolution.out_channels)]


@MODELS.register_module()
class EdgeHead(CrackHead):
    """A narrow U-shaped decoder for maps at strides 2, 4, 8 and 16.

    Nothing wider than one channel is ever at full size: each pixel at stride 2 gives four logits. It is purely
    local, so a tile's result does not depend on the size of the tile.
    """

    def __init__(
        self,
        in_channels: Sequence[int] = (32, 32, 64, 96),
        widths: Sequence[int] = (8, 32, 48),
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, widths[0], **kwargs)
        fine, middle, coarse = widths
        self.context = nn.Sequential(
            *_normalised(depthwise(in_channels[3], 7, bias=False)),
            *_normalised(pointwise(in_channels[3], in_channels[3], bias=False)),
            nn.ReLU(),
        )
        self.top = nn.Sequential(*_normalised(pointwise(in_channels[3], coarse, bias=False)))
        self.laterals = nn.ModuleList(
            nn.Sequential(*_normalised(pointwise(skip, width, bias=False)))
            for skip, width in zip(in_channels[:3], widths, strict=True)
        )
        self.stages = nn.ModuleList(
            [
                nn.Sequential(*_normalised(Conv2d(fine, fine, 3, padding=1, bias=False)), nn.ReLU()),
                nn.Sequential(
                    *_normalised(Conv2d(middle, 2 * fine, 3, padding=1, bias=False)),
                    nn.ReLU(),
                    pointwise(2 * fine, fine, bias=False),
                ),
                nn.Sequential(*_normalised(Conv2d(coarse, middle, 3, padding=1, bias=False))),
            ]
        )
        self.conv_seg = pointwise(fine, 4)
        nn.init.constant_(self.conv_seg.bias, -3.0)  # type: ignore[arg-type]

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        *skips, x = self._transform_inputs(inputs)
        rows, columns = x.shape[2:]
        x = self.top(x + self.context(x))
        for level in (2, 1, 0):
            x = F.interpolate(x, scale_factor=2.0, mode="bilinear", align_corners=False)
            x = self.stages[level](F.relu(x + self.laterals[level](skips[level])))
        # `pixel_shuffle`, which ONNX Runtime takes five times as long over.
        quads = self.conv_seg(x).permute(0, 2, 3, 1).reshape(-1, 8 * columns, 2, 2)
        return quads.transpose(1, 2).reshape(-1, 1, 16 * rows, 16 * columns)
