"""Structure-Calibrated Insight Unit, the block of SCRWKV (Eq. 9 to 18). All maps are (B, C, H, W)."""

import math

import torch
from mmcv.cnn.bricks import DropPath
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.layers.basic import LayerNorm2d
from mmcrack.models.layers.convolutions import depthwise, pointwise

_MAX_DECAY = 40.0  # beyond it, float32 overflows in the gradients of Dy-WKV


def build_part(config: dict | None, channels: int) -> nn.Module:
    """Build a part that an ablation can swap. A config of None leaves the part out."""
    return nn.Identity() if config is None else MODELS.build(config, default_args={"channels": channels})


def _initial_share(channels: int, power: float) -> Tensor:
    return (torch.arange(channels) / channels).pow(power).view(-1, 1, 1)


class ChannelMix(nn.Module):
    """A gated feed-forward layer on tokens blended with their neighbours (Eq. 16 to 18)."""

    def __init__(self, channels: int, index: int, depth: int, token_mixer: dict) -> None:
        super().__init__()
        self.mixer = MODELS.build(token_mixer, default_args={"channels": channels})
        if self.mixer.shifts:
            self.calibrate = depthwise(channels, 1)
            self.mu_k = nn.Parameter(_initial_share(channels, 1 - index / depth))
            self.mu_r = nn.Parameter(_initial_share(channels, 1 - index / depth))
        self.key = pointwise(channels, 4 * channels, bias=False)
        self.value = pointwise(4 * channels, channels, bias=False)
        self.receptance = pointwise(channels, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        for_key = for_gate = x
        if self.mixer.shifts:
            calibration = self.calibrate(x).sigmoid()
            for_key, for_gate = self.mixer.blend(x, [mu.to(x.dtype) * calibration for mu in (self.mu_k, self.mu_r)])
        hidden = self.key(for_key).relu_()
        return self.receptance(for_gate).sigmoid() * (self.value(hidden * hidden) + x)


class SpatialMix(nn.Module):
    """Gated Dy-WKV attention over all the tokens (Eq. 11 to 15)."""

    def __init__(self, channels: int, index: int, depth: int, token_mixer: dict, decay: dict | None) -> None:
        super().__init__()
        progress, remaining = index / max(depth - 1, 1), 1 - index / depth
        self.mixer = MODELS.build(token_mixer, default_args={"channels": channels})
        self.decay = None if decay is None else build_part(decay, channels)
        self.w_base = nn.Parameter(-5 + 8 * torch.linspace(0, 1, channels).pow(0.7 + 1.3 * progress))
        self.u = nn.Parameter(math.log(0.3) + 0.5 * ((torch.arange(channels) + 1) % 3 - 1))
        if self.mixer.shifts:
            self.mu_k = nn.Parameter(_initial_share(channels, remaining))
            self.mu_v = nn.Parameter(_initial_share(channels, remaining) + 0.3 * progress)
            self.mu_r = nn.Parameter(_initial_share(channels, remaining / 2))
        self.key, self.value, self.receptance, self.out = (pointwise(channels, channels, bias=False) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        for_key = for_value = for_gate = x
        if self.mixer.shifts:
            for_key, for_value, for_gate = self.mixer.blend(x, [self.mu_k, self.mu_v, self.mu_r])
        tokens = x.shape[2] * x.shape[3]
        w = (self.w_base.clamp(-_MAX_DECAY, _MAX_DECAY) / tokens).view(1, -1, 1, 1)
        w = w.expand_as(x) if self.decay is None else w * self.decay(x)
        attended = self.mixer.attend(w, self.u / tokens, self.key(for_key), self.value(for_value))
        return self.out(self.receptance(for_gate).sigmoid() * (x + attended))


class SCIU(nn.Module):
    """Narrow to a quarter of the channels, modulate, mix channels, mix space, and widen again."""

    def __init__(
        self,
        channels: int,
        index: int,
        depth: int,
        drop_path: float,
        modulator: dict | None,
        token_mixer: dict,
        decay: dict | None,
    ) -> None:
        super().__init__()
        inner = channels // 4
        self.narrow = nn.Sequential(
            LayerNorm2d(channels, eps=1e-5) if index == 0 else nn.Identity(),
            nn.Conv2d(channels, inner, 3, padding=1, groups=inner),
            nn.GroupNorm(4, inner),
            nn.GELU(),
        )
        self.modulator = build_part(modulator, inner)
        self.channel_norm = LayerNorm2d(inner, eps=1e-5)
        self.channel_mix = ChannelMix(inner, index, depth, token_mixer)
        self.local = depthwise(inner, 3)
        self.spatial_norm = LayerNorm2d(inner, eps=1e-5)
        self.spatial_mix = SpatialMix(inner, index, depth, token_mixer, decay)
        self.drop_path = DropPath(drop_path)
        self.widen = nn.Sequential(
            pointwise(inner, channels), nn.GroupNorm(8, channels), nn.GELU(), pointwise(channels, channels)
        )
        self.norm = nn.GroupNorm(8, channels)

    def forward(self, x: Tensor) -> Tensor:
        h = self.modulator(self.narrow(x))
        h = self.local(h + self.drop_path(self.channel_mix(self.channel_norm(h))))
        h = h + self.drop_path(self.spatial_mix(self.spatial_norm(h)))
        return self.norm(self.widen(h) + x)
