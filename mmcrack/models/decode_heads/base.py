"""What our heads share."""

from collections.abc import Sequence
from typing import Any

from mmseg.models.decode_heads.decode_head import BaseDecodeHead

from mmcrack.models.losses.stock import adapt_losses


class CrackHead(BaseDecodeHead):
    """A head that takes several maps and gives one logit a pixel, with defaults that are right for cracks.

    `conv_seg` is its last layer, a 1 x 1 convolution from `channels`. It keeps PyTorch's initialisation.
    """

    def __init__(self, in_channels: Sequence[int], channels: int, **kwargs: Any) -> None:
        defaults = dict(
            in_index=list(range(len(in_channels))),
            input_transform="multiple_select",
            num_classes=2,
            out_channels=1,
            threshold=0.5,
            dropout_ratio=0.0,
            loss_decode=dict(type="BCEDiceLoss"),
            init_cfg=None,
        )
        super().__init__(in_channels, channels, **defaults | kwargs)
        adapt_losses(self)
