"""Token shifts: groups of channels move one pixel, with zeros coming in at the border."""

import torch
import torch.nn.functional as F
from torch import Tensor

# The tap of a flattened 3 x 3 kernel that moves a map each way.
_RIGHT, _LEFT, _DOWN, _UP = 3, 5, 1, 7


def gbst(x: Tensor) -> Tensor:
    """Shift a (B, C, H, W) map by the Geometry-guided Bidirectional Structure Transform (SCRWKV, Algorithm 1)."""
    channels = int(x.shape[1])
    outward = _quarters(channels // 2, (_RIGHT, _LEFT, _DOWN, _UP))
    inward = _quarters(channels - channels // 2, (_LEFT, _RIGHT, _UP, _DOWN))
    return _move(x, outward + inward)


def q_shift(x: Tensor) -> Tensor:
    """Shift a (B, C, H, W) map by Vision-RWKV's Q-Shift."""
    return _move(x, _quarters(int(x.shape[1]), (_RIGHT, _LEFT, _DOWN, _UP)))


def _quarters(channels: int, taps: tuple[int, int, int, int]) -> list[int]:
    """Give each quarter of the channels one of the four taps. The last quarter takes the remainder."""
    return [tap for tap in taps for _ in range(channels // 4)] + [taps[-1]] * (channels % 4)


def _move(x: Tensor, taps: list[int]) -> Tensor:
    # One depthwise convolution is one pass over memory; slices would take eight, and more going backward.
    kernel = torch.tensor([[float(tap == i) for i in range(9)] for tap in taps], dtype=x.dtype, device=x.device)
    return F.conv2d(x, kernel.view(-1, 1, 3, 3), padding=1, groups=len(taps))
