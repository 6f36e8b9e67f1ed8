"""Rewrites of a network's layers, made on a copy before it is traced. None of them changes the result."""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models.utils import Upsample
from torch import Tensor, nn

from mmcrack.errors import InputError
from mmcrack.models.backbones.sfe import SFE
from mmcrack.models.decode_heads.cshf import CSHFHead, MFSHead
from mmcrack.models.layers.amcm import LargeKernelGate
from mmcrack.models.layers.basic import LayerNorm2d
from mmcrack.models.layers.convolutions import pointwise


def rewrite_for_export(network: nn.Module) -> None:
    """Change the network in place, so that its trace takes any size and is quick in ONNX Runtime."""
    for layer in list(network.modules()):
        if type(layer) is nn.MultiheadAttention:
            layer.__class__ = _FreeSizeAttention
        elif type(layer) is Upsample and layer.size is None:  # it turns the size into a Python number
            layer.forward = nn.Upsample(None, layer.scale_factor, layer.mode, layer.align_corners).forward
        elif type(layer) is SFE:
            _rewrite_backbone(layer)
        elif type(layer) in (CSHFHead, MFSHead):
            _rewrite_head(layer)


def _rewrite_backbone(backbone: Any) -> None:
    """Merge the linear layers of SCRWKV's taps, and give it quicker normalisations."""
    for tap in backbone.taps:
        norm, bottleneck, _ = tap
        bottleneck.up = _as_one_convolution(nn.Sequential(bottleneck.scale, bottleneck.up))
        bottleneck.scale = nn.Identity()
        if isinstance(norm, LayerNorm2d):
            tap[0], bottleneck.down = nn.Identity(), _NormThenConvolution(norm, bottleneck.down)
    for layer in backbone.modules():
        if type(layer) is LayerNorm2d:
            layer.__class__ = _ChannelsFirstNorm
        elif type(layer) is nn.GroupNorm and layer.affine:
            layer.__class__ = _OnePassGroupNorm
        elif type(layer) is LargeKernelGate:
            _add_empty_channels(layer)


def _rewrite_head(head: Any) -> None:
    """Merge the linear layers at the end of the head, which work at full size."""
    head.narrow, head.conv_seg = _as_one_convolution(nn.Sequential(head.narrow, head.conv_seg)), nn.Identity()
    if hasattr(head, "norm"):
        head.narrow, head.norm = _NormThenConvolution(head.norm, head.narrow), nn.Identity()
    for layer in head.modules():
        if type(layer) is nn.Conv2d and layer.kernel_size == (1, 1) and layer.groups == 1:
            layer.__class__ = _FlatPointwise


def _as_one_convolution(layers: nn.Module) -> nn.Conv2d:
    """Return the 1 x 1 convolution that equals a chain of them, found by passing each channel through alone."""
    channels = next(layer.in_channels for layer in layers.modules() if isinstance(layer, nn.Conv2d))
    probes = torch.cat([torch.zeros(1, channels), torch.eye(channels)])[..., None, None]
    answers = copy.deepcopy(layers).double()(probes.double())
    merged = pointwise(channels, answers.shape[1]).requires_grad_(False)
    merged.load_state_dict(dict(weight=(answers[1:] - answers[0]).transpose(0, 1), bias=answers[0].flatten()))
    return merged


def _centre_and_spread(x: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    """Return a (B, C, pixels) tensor less its mean over the channels, and its standard deviation over them."""
    channels = int(x.shape[1])
    average = torch.full((1, channels), 1 / channels)  # a matrix product is several times quicker than `ReduceMean`
    centred = x - average @ x
    return centred, (average @ (centred * centred) + eps).sqrt()


class _ChannelsFirstNorm(LayerNorm2d):
    """The same normalisation, without the two transposes."""

    def forward(self, x: Tensor) -> Tensor:
        centred, spread = _centre_and_spread(x.flatten(2), self.eps)
        return (centred / spread * self.weight[:, None] + self.bias[:, None]).reshape_as(x)


class _NormThenConvolution(nn.Module):
    """A `LayerNorm2d` and the 1 x 1 convolution after it. The division is done on the narrow result."""

    def __init__(self, norm: LayerNorm2d, convolution: nn.Conv2d) -> None:
        super().__init__()
        matrix = convolution.weight.flatten(1) * norm.weight
        self.matrix = matrix - matrix.mean(dim=1, keepdim=True)  # so it ignores the mean of the channels
        self.bias, self.eps = convolution(norm.bias[:, None, None])[..., 0], norm.eps

    def forward(self, x: Tensor) -> Tensor:
        flat = x.flatten(2)
        narrow = self.matrix @ flat / _centre_and_spread(flat, self.eps)[1] + self.bias
        return narrow.reshape(-1, len(self.matrix), x.shape[2], x.shape[3])


class _OnePassGroupNorm(nn.GroupNorm):
    """The same normalisation, as one scale and shift for each channel. ONNX Runtime's own uses a single core."""

    def forward(self, x: Tensor) -> Tensor:
        flat, groups = x.flatten(2), (self.num_groups, self.num_channels // self.num_groups)
        mean, square = (each.mean(dim=2).view(-1, *groups).mean(dim=2, keepdim=True) for each in (flat, flat * flat))
        scale = self.weight.view(groups) / ((square - mean * mean).relu() + self.eps).sqrt()
        shift = self.bias.view(groups) - mean * scale
        return x * scale.view(-1, self.num_channels, 1, 1) + shift.view(-1, self.num_channels, 1, 1)


class _FlatPointwise(nn.Conv2d):
    """A 1 x 1 convolution of the flattened pixels. For a 2D one, ONNX Runtime would pad few channels to sixteen."""

    def forward(self, x: Tensor) -> Tensor:
        flat = F.conv1d(x.flatten(2), self.weight[..., 0], self.bias)
        return flat.reshape(-1, self.out_channels, x.shape[2], x.shape[3])


def _add_empty_channels(gate: Any) -> None:
    """Widen the inside of a `LargeKernelGate` to a multiple of four channels, which the fast convolutions need."""
    extra = -gate.value.out_channels % 4
    project, filters = gate.gate[0], gate.gate[2]
    for layer in (project, filters, gate.value):
        layer.weight.data, layer.bias.data = F.pad(layer.weight, (0,) * 7 + (extra,)), F.pad(layer.bias, (0, extra))
    filters.groups += extra
    gate.out.weight.data = F.pad(gate.out.weight, (0,) * 5 + (extra,))


class _FreeSizeAttention(nn.MultiheadAttention):
    """Attention for any number of tokens. The stock layer's reshapes fix that number when they are traced."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, **options: Any) -> tuple[Tensor, None]:  # type: ignore[override]
        if self.batch_first or any(isinstance(option, Tensor) for option in options.values()):
            raise InputError("Attention that is batch-first or masked cannot be exported for free sizes.")
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        q, k, v = (
            F.linear(x, weight, bias).reshape(-1, x.shape[1], self.num_heads, self.head_dim).permute(1, 2, 0, 3)
            for x, weight, bias in zip((query, key, value), self.in_proj_weight.chunk(3), biases, strict=True)
        )
        attended = F.scaled_dot_product_attention(q, k, v).permute(2, 0, 1, 3)
        return self.out_proj(attended.reshape(-1, query.shape[1], self.embed_dim)), None
