"""The backbone of "SCRWKV: Ultra-Compact Structure-Calibrated Vision-RWKV for Topological Crack Segmentation"."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from mmcrack.models.layers.basic import Bottleneck, LayerNorm2d
from mmcrack.models.layers.sciu import SCIU, build_part
from mmcrack.models.layers.sizing import pad_to_multiple, resize
from mmcrack.ops.onnx_forms import crop

# Channels, GroupNorm groups and stride of the taps, from the shallowest block to the deepest.
_TAPS = ((128, 8, 8), (64, 4, 4), (32, 2, 2), (16, 2, 1))


def _patch_embedding(channels: int, patch_size: int, stem: int = 64) -> nn.Sequential:
    layers: list[nn.Module] = []
    for in_channels, size, stride in ((3, 7, 2), (stem, 3, 1), (stem, 3, 1)):
        convolution = nn.Conv2d(in_channels, stem, size, stride, size // 2, bias=False)
        layers += [convolution, nn.GroupNorm(4, stem), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Conv2d(stem, channels, patch_size // 2, patch_size // 2))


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
        with_cp: save memory in training, by working each block out again in the backward pass.
        frozen_stages: -1 trains everything. 0 freezes all that comes before the blocks, and n also the first n blocks.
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
        with_cp: bool = False,
        frozen_stages: int = -1,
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
        self.with_cp, self.frozen_stages = with_cp, frozen_stages
        self.position_table.requires_grad_(frozen_stages < 0)
        for stage in self._frozen_stages():
            stage.requires_grad_(False).eval()

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Turn a (B, 3, H, W) picture into maps of 16, 32, 64 and 128 channels, at strides 1, 2, 4 and 8."""
        padded = pad_to_multiple(image, self.size_divisor).contiguous(memory_format=torch.channels_last)
        x = self.patch_embedding(padded)
        x = self._run(self.modulator, x + self._positions(*x.shape[2:]))
        tapped: dict[int, Tensor] = {}
        for index, block in enumerate(self.blocks):
            x = self._run(block, x)
            tapped |= {number: tap(x) for number, tap in enumerate(self.taps) if self.out_indices[number] == index}
        outputs = []
        for number, (_, _, stride) in enumerate(_TAPS):
            resized = resize(tapped[number], (padded.shape[2] // stride, padded.shape[3] // stride))
            outputs.append(crop(resized, *((side + stride - 1) // stride for side in image.shape[2:])))
        return tuple(reversed(outputs))

    def train(self, mode: bool = True) -> "SFE":
        super().train(mode)
        for stage in self._frozen_stages():
            stage.eval()
        return self

    def _frozen_stages(self) -> list[nn.Module]:
        if self.frozen_stages < 0:
            return []
        return [self.patch_embedding, self.modulator, *self.blocks[: self.frozen_stages]]

    def _run(self, stage: nn.Module, x: Tensor) -> Tensor:
        return checkpoint(stage, x, use_reentrant=False) if self.with_cp and torch.is_grad_enabled() else stage(x)

    def _positions(self, height: int, width: int) -> Tensor:
        """Resize the position table bicubically, by two matrix products: `interpolate` is slow going backward."""
        table = self.position_table[0].permute(1, 2, 0)
        grid = table.shape[0]
        identity = torch.eye(grid, dtype=table.dtype, device=table.device)[None, None]
        rows, columns = (F.interpolate(identity, (n, grid), mode="bicubic")[0, 0] for n in (height, width))
        resized = rows @ (columns @ table).flatten(1)
        return resized.reshape(1, height, width, -1).permute(0, 3, 1, 2)
