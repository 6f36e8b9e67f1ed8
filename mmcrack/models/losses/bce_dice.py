"""The loss of SCRWKV (Eq. 23)."""

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.logits import crack_logit


@MODELS.register_module()
class BCEDiceLoss(nn.Module):
    """Binary cross-entropy plus soft Dice, for a head of one or two channels. Ignored pixels count in neither.

    Args:
        per_image: average each image's Dice, as the paper does. False pools the batch, which suits small
            crops that may hold no crack.
    """

    def __init__(
        self,
        bce_weight: float = 0.25,
        dice_weight: float = 0.75,
        smooth: float = 1.0,
        per_image: bool = True,
        loss_name: str = "loss_bce_dice",
    ) -> None:
        super().__init__()
        self.bce_weight, self.dice_weight = bce_weight, dice_weight
        self.smooth, self.per_image, self.loss_name = smooth, per_image, loss_name

    def forward(
        self,
        logits: Tensor,
        label: Tensor,
        weight: Tensor | None = None,
        ignore_index: int = 255,
        reduction_override: str | None = None,
    ) -> Tensor:
        """Return the loss of (B, C, H, W) `logits` against a (B, H, W) `label`, with an optional `weight` a pixel.

        A pixel sampler passes `reduction_override="none"`, and gets each pixel's cross-entropy.
        """
        logits = crack_logit(logits.to(torch.promote_types(logits.dtype, torch.float32))).squeeze(1)
        counted = (label != ignore_index).to(logits.dtype)
        if weight is not None:
            counted = counted * weight
        target = (label == 1).to(logits.dtype)
        if reduction_override == "none":
            return F.binary_cross_entropy_with_logits(logits, target, counted, reduction="none")
        bce = F.binary_cross_entropy_with_logits(logits, target, counted, reduction="sum")
        axes = (1, 2) if self.per_image else (0, 1, 2)
        probability = logits.sigmoid() * counted
        overlap = (probability * target).sum(axes)
        dice = (2 * overlap + self.smooth) / (probability.sum(axes) + (target * counted).sum(axes) + self.smooth)
        return self.bce_weight * bce / counted.sum().clamp(min=1) + self.dice_weight * (1 - dice.mean())
