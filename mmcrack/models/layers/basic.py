"""Small layers on (B, C, H, W) maps that the networks share."""

from torch import Tensor, nn

from mmcrack.models.layers.convolutions import depthwise, pointwise


class LayerNorm2d(nn.LayerNorm):
    """Normalises each pixel over its channels."""

    def __init__(self, channels: int, eps: float = 1e-6) -> None:
        super().__init__(channels, eps)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Bottleneck(nn.Module):
    """A low-rank linear map: project down, scale each channel, project up."""

    def __init__(self, in_channels: int, rank: int, out_channels: int) -> None:
        super().__init__()
        self.down = pointwise(in_channels, rank)
        self.scale = depthwise(rank, 1, bias=False)
        self.up = pointwise(rank, out_channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.up(self.scale(self.down(x)))
