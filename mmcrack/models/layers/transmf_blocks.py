"""The two kinds of block in TransMF."""

from mmcv.cnn import build_norm_layer
from mmseg.models.backbones.swin import SwinBlockSequence
from torch import Tensor, nn


def conv_block(in_channels: int, out_channels: int, norm_cfg: dict | None) -> nn.Sequential:
    """Make two 3 x 3 convolutions with ReLU. The paper has no normalisation."""
    layers: list[nn.Module] = []
    for channels in (in_channels, out_channels):
        layers.append(nn.Conv2d(channels, out_channels, 3, padding=1, bias=norm_cfg is None))
        if norm_cfg is not None:
            layers.append(build_norm_layer(norm_cfg, out_channels)[1])
        layers.append(nn.ReLU(inplace=True))
    return nn.Sequential(*layers)


def _cast_mask(attention: nn.Module, inputs: tuple, options: dict) -> tuple[tuple, dict]:
    """Give a shifted window's mask the tokens' type. It is always made in float32, which fails after `.half()`."""
    mask = options["mask"]
    return inputs, dict(mask=None if mask is None else mask.to(inputs[0].dtype))


class SwinStage(nn.Module):
    """MMSegmentation's Swin blocks on a (B, C, H, W) map."""

    def __init__(self, channels: int, depth: int, heads: int = 8, window: int = 8) -> None:
        super().__init__()
        self.sequence = SwinBlockSequence(channels, heads, 4 * channels, depth, window)
        for block in self.sequence.blocks:
            block.attn.w_msa.register_forward_pre_hook(_cast_mask, with_kwargs=True)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.sequence(x.flatten(2).transpose(1, 2).contiguous(), x.shape[2:])[0]
        return tokens.transpose(1, 2).reshape(x.shape)
