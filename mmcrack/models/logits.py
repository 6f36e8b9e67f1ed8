"""Converting between the two ways in which a head can say "crack": one channel, or two."""

import torch
from torch import Tensor

from mmcrack.errors import InputError


def crack_logit(logits: Tensor) -> Tensor:
    """Reduce (..., C, H, W) logits of one or two channels to the one whose sigmoid is the probability of crack."""
    refuse_many_classes(int(logits.shape[-3]), "A single crack probability")
    return logits if logits.shape[-3] == 1 else logits[..., 1:, :, :] - logits[..., :1, :, :]


def as_two_classes(logits: Tensor) -> Tensor:
    """Turn (B, 1, H, W) logits into two channels whose softmax is their sigmoid. Any others are left as they are."""
    return torch.cat([torch.zeros_like(logits), logits], dim=1) if logits.shape[1] == 1 else logits


def refuse_many_classes(classes: int, what: str, instead: str = "") -> None:
    """Raise an `InputError` if there are more classes than background and crack."""
    if classes > 2:
        raise InputError(
            f"{what} is for two classes, background and crack, but the head has {classes}. "
            f"{instead}{' ' * bool(instead)}docs/mmsegmentation.md shows how to train with more."
        )
