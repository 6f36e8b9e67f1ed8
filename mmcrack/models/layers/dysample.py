"""DySample (Liu et al., "Learning to Upsample by Learning to Sample", ICCV 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmcrack.models.layers.convolutions import pointwise


class DySample(nn.Module):
    """Bilinear upsampling whose sample points move by learned offsets, one set for each group of channels."""

    def __init__(self, channels: int, scale: int, groups: int = 4) -> None:
        super().__init__()
        self.scale, self.groups = scale, groups
        self.offset = pointwise(channels, groups * 2 * scale**2)
        nn.init.normal_(self.offset.weight, std=0.001)
        nn.init.zeros_(self.offset.bias)  # type: ignore[arg-type]

    def forward(self, x: Tensor) -> Tensor:
        """Enlarge a (B, C, H, W) map to (B, C, scale * H, scale * W)."""
        batch, channels, height, width = x.shape
        size = (height * self.scale, width * self.scale)
        # In bfloat16 a coordinate would be off by whole pixels.
        dtype = torch.promote_types(x.dtype, torch.float32)
        offsets = F.pixel_shuffle(self.offset(x).to(dtype).contiguous(), self.scale).view(-1, 2, *size)
        # grid_sample's coordinates run from -1 to 1 across the map, and a quarter of each offset counts.
        rows, columns = ((torch.arange(n, dtype=dtype, device=x.device) * 2 + 1) / n - 1 for n in size)
        across = (columns + offsets[:, 0] / (2 * width)).clamp(1 / width - 1, 1 - 1 / width)
        down = (rows[:, None] + offsets[:, 1] / (2 * height)).clamp(1 / height - 1, 1 - 1 / height)
        groups = x.to(dtype).reshape(batch * self.groups, channels // self.groups, height, width)
        # The clamps do what padding_mode="border" would, with which ONNX Runtime takes 60% longer.
        sampled = F.grid_sample(groups, torch.stack([across, down], dim=-1), align_corners=False)
        return sampled.view(batch, channels, *size).to(x.dtype).contiguous(memory_format=torch.channels_last)
