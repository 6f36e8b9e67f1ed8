"""Making MMSegmentation's own losses and pixel sampler learn cracks, or refusing them.

Most of them expect a channel for each class. Given one crack logit, some crash and others train the inverse.
"""

from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models import losses
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.losses.lovasz_loss import lovasz_softmax
from mmseg.structures import OHEMPixelSampler
from torch import Tensor, nn

from mmcrack.errors import InputError
from mmcrack.models.logits import as_two_classes, refuse_many_classes
from mmcrack.models.losses.bce_dice import BCEDiceLoss

_CERTAINLY_NOT = -1e4  # a logit whose sigmoid is exactly 0


class _Adapter(nn.Module):
    """A stock loss that is given its inputs in the form that it expects."""

    def __init__(self, loss: Any) -> None:
        super().__init__()
        self.loss, self.loss_name = loss, loss.loss_name


class _WithTwoChannels(_Adapter):
    """Gives two channels to a loss that takes a softmax."""

    def forward(self, logits: Tensor, label: Tensor, **options: Any) -> Tensor:
        return self.loss(as_two_classes(logits), label, **options)


class _WithTargetMaps(_Adapter):
    """Gives a target for each channel to a loss that takes a sigmoid, and hides the pixels that do not count."""

    def forward(self, logits: Tensor, label: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        counted = label != ignore_index if weight is None else (label != ignore_index) & (weight > 0)
        channels = logits.shape[1]
        targets = F.one_hot(label * counted, max(channels, 2)).permute(0, 3, 1, 2)[:, -channels:]
        return self.loss(logits.masked_fill(~counted[:, None], _CERTAINLY_NOT), targets * counted[:, None])


class _OneChannelOHEM(OHEMPixelSampler):
    """The stock sampler of hard pixels, for a head of one channel too."""

    def sample(self, seg_logit: Tensor, seg_label: Tensor) -> Tensor:
        # With a threshold it takes a softmax. Without one it calls the head's losses.
        return super().sample(seg_logit if self.thresh is None else as_two_classes(seg_logit), seg_label)


def losses_of(head: BaseDecodeHead) -> list[Any]:
    """Return a head's losses as a list, whether it has one or several."""
    return list(head.loss_decode) if isinstance(head.loss_decode, nn.ModuleList) else [head.loss_decode]


def adapt_losses(head: BaseDecodeHead) -> None:
    """Wrap the head's stock losses and sampler as they need. A second call changes nothing."""
    if head.num_classes > 2 and head.out_channels == 1:
        raise InputError(f"A head with {head.num_classes} classes needs out_channels={head.num_classes}, not 1.")
    adapted = [_adapted(loss, head.out_channels) for loss in losses_of(head)]
    head.loss_decode = nn.ModuleList(adapted) if isinstance(head.loss_decode, nn.ModuleList) else adapted[0]
    if type(head.sampler) is OHEMPixelSampler:
        head.sampler.__class__ = _OneChannelOHEM


def _adapted(loss: Any, channels: int) -> nn.Module:
    """Return the loss inside the adapter that it needs, if it needs one."""
    kind, criterion = type(loss), getattr(loss, "cls_criterion", None)
    if kind is losses.FocalLoss or (kind is losses.DiceLoss and (channels == 1 or loss.use_sigmoid)):
        if channels == 1 and kind is losses.DiceLoss:
            loss.use_sigmoid = True  # for one channel it would otherwise apply no activation at all
        return _WithTargetMaps(loss)
    takes_softmax = kind in (losses.TverskyLoss, losses.HuasdorffDisstanceLoss)
    if channels == 1 and (takes_softmax or criterion in (losses.cross_entropy, lovasz_softmax)):
        return _WithTwoChannels(loss)
    return loss


def check_losses(head: BaseDecodeHead) -> None:
    """Try each stock loss on a small example, and refuse one that fails or does not prefer the right answer."""
    label = torch.zeros(2, 8, 8, dtype=torch.long)
    label[:, 3:5] = 1
    right, inverse = (
        4.0 * F.one_hot(marked, max(head.out_channels, 2)).permute(0, 3, 1, 2)[:, -head.out_channels :] - 2
        for marked in (label, 1 - label)
    )
    for loss in losses_of(head):
        kind = type(loss.loss if isinstance(loss, _Adapter) else loss)
        if kind is BCEDiceLoss:
            refuse_many_classes(head.out_channels, "BCEDiceLoss", "Use CrossEntropyLoss.")
        elif not kind.__module__.startswith("mmseg."):
            continue
        name = f"{kind.__name__}{' with this sampler' * bool(head.sampler)}"
        try:
            weight = head.sampler and head.sampler.sample(inverse, label[:, None])
            values = [loss(logits, label, weight=weight, ignore_index=head.ignore_index) for logits in (right, inverse)]
            learns = bool(values[0] < values[1])
        except Exception as error:  # each of them fails in its own way
            raise InputError(
                f"{name} cannot train a head with out_channels={head.out_channels}: {type(error).__name__}: {error}. "
                "BCEDiceLoss, CrossEntropyLoss and DiceLoss can."
            ) from error
        if not learns:
            raise InputError(f"{name} would not learn cracks here: it does not prefer a label to its inverse.")
