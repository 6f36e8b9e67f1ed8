"""The decoder of the small network."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.backbones.frozen_vit import TOKEN_PX
from mmcrack.models.decode_heads.base import CrackHead
from mmcrack.models.layers.convolutions import depthwise, pointwise
from mmcrack.models.losses.stock import losses_of


def _normalised(convolution: nn.Conv2d) -> list[nn.Module]:
    return [convolution, nn.BatchNorm2d(convolution.out_channels)]


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear", align_corners=False)


class TokenFusion(nn.Module):
    """Adds what a frozen encoder's tokens know to a map of twice their resolution."""

    def __init__(self, token_channels: int, channels: int, hidden: int = 128) -> None:
        super().__init__()
        self.read = nn.Sequential(
            nn.Dropout2d(0.1),
            *_normalised(pointwise(token_channels, hidden, bias=False)),
            nn.ReLU(),
            *_normalised(nn.Conv2d(hidden, channels, 3, padding=1, bias=False)),
            nn.ReLU(),
        )
        self.gate = pointwise(channels, 1)
        self.mix = nn.Sequential(
            *_normalised(pointwise(2 * channels, 2 * channels, bias=False)),
            nn.ReLU(),
            *_normalised(depthwise(2 * channels, 3, bias=False)),
            nn.ReLU(),
            *_normalised(pointwise(2 * channels, channels, bias=False)),
        )
        nn.init.zeros_(self.mix[-1].weight)  # type: ignore[arg-type]

    def forward(self, x: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mixed map, and for each token the logit that it holds crack."""
        known = self.read(tokens)
        return x + self.mix(torch.cat([x, _doubled(known)], dim=1)), self.gate(known)


@MODELS.register_module()
class EdgeHead(CrackHead):
    """A narrow U-shaped decoder for maps at strides 2, 4, 8 and 16.

    Nothing wider than one channel is ever at full size: each pixel at stride 2 gives four logits.

    A fifth entry in `in_channels` is a map of tokens at stride 32. They are mixed into the deepest map. They also
    say by themselves where a crack could be, with a loss of their own, and can only lower the output by it.
    """

    def __init__(
        self,
        in_channels: Sequence[int] = (32, 32, 64, 96),
        widths: Sequence[int] = (8, 32, 48),
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, widths[0], **kwargs)
        fine, middle, coarse = widths
        self.fusion = TokenFusion(in_channels[4], in_channels[3]) if len(in_channels) > 4 else None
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
                nn.Sequential(*_normalised(nn.Conv2d(fine, fine, 3, padding=1, bias=False)), nn.ReLU()),
                nn.Sequential(
                    *_normalised(nn.Conv2d(middle, 2 * fine, 3, padding=1, bias=False)),
                    nn.ReLU(),
                    pointwise(2 * fine, fine, bias=False),
                ),
                nn.Sequential(*_normalised(nn.Conv2d(coarse, middle, 3, padding=1, bias=False))),
            ]
        )
        self.conv_seg = pointwise(fine, 4 * self.out_channels)
        prior: Any = self.conv_seg.bias
        nn.init.constant_(prior, -3.0)
        if self.out_channels > 1:
            nn.init.zeros_(prior[:4])  # the background's

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        maps = self._transform_inputs(inputs)
        skips, x = maps[:3], maps[3]
        if self.fusion is not None:
            x, self.token_logits = self.fusion(x, maps[4])
        rows, columns = x.shape[2:]
        x = self.top(x + self.context(x))
        for level in (2, 1, 0):
            x = self.stages[level](F.relu(_doubled(x) + self.laterals[level](skips[level])))
        quads = self.conv_seg(x)
        if self.fusion is not None:
            veto = F.interpolate(-F.softplus(-self.token_logits), scale_factor=16.0, mode="bilinear")
            quads = quads + veto if self.out_channels == 1 else torch.cat([quads[:, :4], quads[:, 4:] + veto], dim=1)
        if self.out_channels > 1:
            return F.pixel_shuffle(quads, 2)
        # This is `pixel_shuffle` too. ONNX Runtime takes five times as long over the real one.
        quads = quads.permute(0, 2, 3, 1).reshape(-1, 8 * columns, 2, 2)
        return quads.transpose(1, 2).reshape(-1, 1, 16 * rows, 16 * columns)

    def loss_by_feat(self, seg_logits: Tensor, batch_data_samples: list) -> dict:
        # The stock method also works out an accuracy, which is a tenth of this network's training step.
        labels = self._stack_batch_gt(batch_data_samples)
        losses: dict[str, Tensor] = {}
        weight = self.sampler and self.sampler.sample(seg_logits, labels)
        for term in losses_of(self):
            value = term(seg_logits, labels[:, 0], weight=weight, ignore_index=self.ignore_index)
            losses[term.loss_name] = losses.get(term.loss_name, 0) + value
        if self.fusion is not None:
            cracked = F.max_pool2d(((labels > 0) & (labels != self.ignore_index)).float(), TOKEN_PX)
            losses["loss_tokens"] = 0.3 * F.binary_cross_entropy_with_logits(self.token_logits.float(), cracked)
        return losses
