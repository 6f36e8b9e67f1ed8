"""The encoder of the small network: the first layers of MobileNetV4 (Qin et al., ECCV 2024), from timm."""

from typing import Any

import timm
import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

_MODEL = "mobilenetv4_conv_small.e2400_r224_in1k"


@MODELS.register_module()
class EdgeEncoder(BaseModule):
    """(B, 3, H, W) to maps of 32, 32, 64 and 96 channels, at strides 2, 4, 8 and 16.

    Args:
        deep_blocks: how many of the six blocks at stride 16 are kept.
        pretrained: start from ImageNet weights, fetched from the model hub.
        context: a frozen encoder such as `FrozenViT`. Its tokens then follow as a fifth map, at stride 32.
    """

    def __init__(
        self, deep_blocks: int = 5, pretrained: bool = False, context: dict | None = None, init_cfg: dict | None = None
    ) -> None:
        super().__init__(init_cfg)
        self.context = MODELS.build(context) if context else None
        network: Any = timm.create_model(_MODEL, pretrained=pretrained)
        stem = nn.Sequential(network.conv_stem, network.bn1)
        self.stages = nn.ModuleList([stem, *network.blocks[:2], network.blocks[2][:deep_blocks]])

    def forward(self, image: Tensor, tokens: Tensor | None = None) -> tuple[Tensor, ...]:
        """Encode a picture. Pass its `tokens` if the frozen encoder has already been run on it."""
        maps = [image.contiguous(memory_format=torch.channels_last)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        if self.context is not None:
            maps.append(self.context(image) if tokens is None else tokens.to(image.dtype))
        return tuple(maps[1:])
