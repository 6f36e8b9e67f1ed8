"""How tokens meet their neighbours (SCRWKV, Table 5), and how fast they forget them (Eq. 12)."""

from collections.abc import Sequence

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.layers.convolutions import depthwise, pointwise
from mmcrack.ops import dy_wkv, gbst, q_shift, scan_order


class TokenMixer(nn.Module):
    """A shift of a (B, C, H, W) map, and the order in which Dy-WKV runs. The default is row by row."""

    shifts = True

    def __init__(self, channels: int) -> None:
        super().__init__()

    def blend(self, x: Tensor, shares: Sequence[Tensor]) -> list[Tensor]:
        """Blend `x` with its shifted copy, once for each share. A share is how much of `x` is kept."""
        shifted = self(x)
        difference = x - shifted
        return [torch.addcmul(shifted, share.to(shifted.dtype), difference) for share in shares]

    def attend(self, w: Tensor, u: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Apply Dy-WKV to (B, C, H, W) maps."""
        attended = dy_wkv(w.flatten(2), u, k.flatten(2), v.flatten(2))
        return attended.to(v.dtype).view(v.shape).contiguous(memory_format=torch.channels_last)


@MODELS.register_module()
class GBST(TokenMixer):
    """Geometry-guided Bidirectional Structure Transform (Algorithm 1)."""

    def forward(self, x: Tensor) -> Tensor:
        return gbst(x)


@MODELS.register_module()
class QShift(TokenMixer):
    """The quad-directional shift of Vision-RWKV (Duan et al., 2024)."""

    def forward(self, x: Tensor) -> Tensor:
        return q_shift(x)


@MODELS.register_module()
class OmniShift(TokenMixer):
    """A learned sum of the identity and three depthwise convolutions, from Restore-RWKV (Yang et al., 2024)."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self.branches = nn.ModuleList([nn.Identity(), *(depthwise(channels, k, bias=False) for k in (1, 3, 5))])
        self.weights = nn.Parameter(torch.full((4,), 0.25))

    def forward(self, x: Tensor) -> Tensor:
        return sum((self.weights[i] * branch(x) for i, branch in enumerate(self.branches)), x.new_zeros(()))


@MODELS.register_module()
class SnakeScan(TokenMixer):
    """No shift. The channels are shared out among `orders` (see `scan_order`), and Dy-WKV runs along each."""

    shifts = False

    def __init__(self, channels: int, orders: Sequence[str]) -> None:
        super().__init__(channels)
        self.orders = tuple(orders)

    def attend(self, w: Tensor, u: Tensor, k: Tensor, v: Tensor) -> Tensor:
        count, outputs = len(self.orders), []
        parts = zip(self.orders, u.chunk(count), *(x.flatten(2).chunk(count, 1) for x in (w, k, v)), strict=True)
        for name, bonus, decay, key, value in parts:
            order = scan_order(name, v.shape[2], v.shape[3], v.device)
            mixed = dy_wkv(decay[..., order], bonus, key[..., order], value[..., order])
            outputs.append(mixed[..., order.argsort()])
        return torch.cat(outputs, dim=1).view(v.shape)


@MODELS.register_module()
class DSCD(nn.Module):
    """Dynamic Self-Calibrating Decay (Eq. 12): the factor by which each token scales the base decay."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = pointwise(channels, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return torch.exp(-self.project(x).sigmoid())
