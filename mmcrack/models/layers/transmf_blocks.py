"""The two kinds of block in TransMF."""

from mmcv.cnn import build_norm_layer
from mmseg.models.backbones.swin import SwinBlockSequence
from torch import Tensor, nn

from mmcrack.models.layers.convolutions import Conv2d


def conv_block(in_channels: int, out_channels: int, norm_cfg: dict | None) -> nn.Sequential:
    """Two 3 x 3 convolutions with ReLU. The paper has no normalisation."""
    layers: list[nn.Module] = []
    for channels in (in_channels, out_channels):
        layers.append(Conv2d(channels, out_channels, 3, padding=1, bias=norm_cfg is None))
        if norm_cfg is not None:
            layers.append(build_norm_layer(norm_cfg, out_channels)[1])
        layers.append(nn.ReLU(inplace=True))
    return nn.Sequential(*layers)


class SwinStage(nn.Module):
    """MMSegmentation's Swin blocks on a (B, C, H, W) map."""

    def __init__(self, channels: int, depth: int, heads: int = 8, window: int = 8) -> None:
        super().__init__()
        self.sequence = SwinBlockSequence(channels, heads, 4 * channels, depth, window)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.sequence(x.flatten(2).transpose(1, 2).contiguous(), x.shape[2:])[0]
        return tokens.transpose(1, 2).reshape(x.shape)
