"""Changing the size of (B, C, H, W) maps."""

import torch.nn.functional as F
from torch import Tensor


def resize(x: Tensor, size: tuple[int, ...]) -> Tensor:
    return F.interpolate(x, size, mode="bilinear", align_corners=False)


def pad_to_multiple(x: Tensor, divisor: int) -> Tensor:
    """Add zeros below and to the right, as MMSegmentation's preprocessor does."""
    height, width = x.shape[-2:]
    padded_height, padded_width = ((side + divisor - 1) // divisor * divisor for side in (height, width))
    return F.pad(x, (0, padded_width - width, 0, padded_height - height))
