"""The backbone of "SCRWKV: Ultra-Compact Structure-Calibrated Vision-RWKV for Topological Crack Segmentation"."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmcrack.models.layers.basic import Bottleneck, LayerNorm2d
from mmcrack.models.layers.convolutions import Conv2d
from mmcrack.models.layers.sciu import SCIU, build_part
from mmcrack.models.layers.sizing import pad_to_multiple, resize

# Channels, GroupNorm groups and stride of the taps, from the shallowest block to the deepest.
_TAPS = ((128, 8, 8), (64, 4, 4), (32, 2, 2), (16, 2, 1))


def _patch_embedding(channels: int, patch_size: int, stem: int = 64) -> nn.Sequential:
    layers: list[nn.Module] = []
    for in_channels, size, stride in ((3, 7, 2), (stem, 3, 1), (stem, 3, 1)):
        convolution = Conv2d(in_channels, stem, size, stride, size // 2, bias=False)
        layers += [convolution, nn.GroupNorm(4, stem), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, Conv2d(stem, channels, patch_size // 2, patch_size // 2))


@MODELS.register_module()
class SFE(BaseModule):
    """Structure-Field Encoder: a patch embedding, a modulator and a stack of SCIU blocks with four taps.

    Args:
        patch_size: side of a token in pixels, an even number.
        position_grid: side of the learned position table, which is resized to the token grid.
        out_indices: the four blocks tapped, from shallow to deep. By default they are evenly spread and
            end on the last.
        modulator, token_mixer, decay: configs of the parts that the paper's tables swap. None leaves the
            modulator out, or makes the decay the same for every token.
    """

    def __init__(
        self,
        channels: int = 256,
        depth: int = 4,
        patch_size: int = 4,
        position_grid: int = 7,
        drop_path_rate: float = 0.2,
        out_indices: Sequence[int] | None = None,
        modulator: dict | None = dict(type="AMCM"),  # noqa: B006
        token_mixer: dict = dict(type="GBST"),  # noqa: B006
        decay: dict | None = dict(type="DSCD"),  # noqa: B006
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.out_indices = list(out_indices or [(tap * depth - 1) // 4 for tap in (1, 2, 3, 4)])
        if len(self.out_indices) != 4 or min(self.out_indices) < 0 or max(self.out_indices) != depth - 1:
            raise ValueError(f"out_indices must name four blocks from 0 to {depth - 1}, and include the last.")
        self.size_divisor = max(8, patch_size)
        self.patch_embedding = _patch_embedding(channels, patch_size)
        self.position_table = nn.Parameter(torch.empty(1, channels, position_grid, position_grid))
        nn.init.trunc_normal_(self.position_table, std=0.02)
        self.modulator = build_part(modulator, channels)
        self.blocks = nn.ModuleList(
            SCIU(
                channels,
                index,
                depth,
                drop_path_rate * index / max(depth - 1, 1),
                modulator,
                token_mixer,
                decay,
            )
            for index in range(depth)
        )
        self.taps = nn.ModuleList(
            nn.Sequential(
                LayerNorm2d(channels) if stride > 1 else nn.Identity(),
                Bottleneck(channels, width // 2, width),
                nn.GroupNorm(groups, width),
            )
            for width, groups, stride in _TAPS
        )

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) to maps of 16, 32, 64 and 128 channels, at strides 1, 2, 4 and 8."""
        padded = pad_to_multiple(image, self.size_divisor).contiguous(memory_format=torch.channels_last)
        x = self.patch_embedding(padded)
        x = self.modulator(x + self._positions(*x.shape[2:]))
        states = []
        for block in self.blocks:
            x = block(x)
            states.append(x)
        outputs = []
        for tap, index, (_, _, stride) in zip(self.taps, self.out_indices, _TAPS, strict=True):
            output = resize(tap(states[index]), (padded.shape[2] // stride, padded.shape[3] // stride))
            height, width = ((side + stride - 1) // stride for side in image.shape[2:])
            outputs.append(output[:, :, :height, :width])
        return tuple(reversed(outputs))

    def _positions(self, height: int, width: int) -> Tensor:
        """The table resized bicubically, as two matrix products: `interpolate` is slow going backward."""
        table = self.position_table[0].permute(1, 2, 0)
        grid = table.shape[0]
        identity = torch.eye(grid, dtype=table.dtype, device=table.device)[None, None]
        rows, columns = (F.interpolate(identity, (n, grid), mode="bicubic")[0, 0] for n in (height, width))
        resized = rows @ (columns @ table).flatten(1)
        return resized.view(1, height, width, -1).permute(0, 3, 1, 2)
