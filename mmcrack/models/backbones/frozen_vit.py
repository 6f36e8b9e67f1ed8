"""A frozen vision transformer that tells the small network what it is looking at.

By default it is DINOv2-small (Oquab et al., TMLR 2024; Apache-2.0), from timm.
"""

from collections.abc import Sequence
from typing import Any

import timm
import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

TOKEN_PX = 32
_PATCH_PX = 14
_TABLE_SIDE = 16  # of the stored position embedding, in tokens


@MODELS.register_module()
class FrozenViT(nn.Module):
    """Turns a (B, 3, H, W) picture into a (B, C, H / 32, W / 32) map of tokens. Its weights never train.

    Args:
        model: the name of a timm model with 14 px patches, a class token and a learnt position embedding.
        pretrained: fetch its weights from the model hub.
        blocks: the blocks, counted from 1, whose outputs are stacked. Any after the last of them are dropped.
    """

    def __init__(
        self, model: str = "vit_small_patch14_dinov2.lvd142m", pretrained: bool = False, blocks: Sequence[int] = (8, 12)
    ) -> None:
        super().__init__()
        vit: Any = timm.create_model(model, pretrained=pretrained, img_size=_TABLE_SIDE * _PATCH_PX)
        vit.blocks = vit.blocks[: max(blocks)]
        self.vit, self.taps = vit, tuple(blocks)
        self.requires_grad_(False)

    def forward(self, image: Tensor) -> Tensor:
        vit = self.vit
        # The darkest of each four pixels keeps a hairline visible, where their mean would fade it.
        half = -F.max_pool2d(-image, 2)
        patches = vit.patch_embed.proj(F.interpolate(half, scale_factor=2 * _PATCH_PX / TOKEN_PX, mode="bilinear"))
        # timm's own resampling of the positions cannot be exported for free sizes.
        table = vit.pos_embed[:, 1:].unflatten(1, (_TABLE_SIDE, _TABLE_SIDE)).permute(0, 3, 1, 2)
        patches = patches + F.interpolate(table, patches.shape[2:], mode="bilinear")
        first = (vit.cls_token + vit.pos_embed[:, :1]).expand(patches.shape[0], -1, -1)
        tokens, maps = torch.cat([first, patches.flatten(2).transpose(1, 2)], dim=1), []
        for number, block in enumerate(vit.blocks, start=1):
            tokens = block(tokens)
            if number in self.taps:
                maps.append(vit.norm(tokens)[:, 1:].transpose(1, 2).reshape(patches.shape))
        return torch.cat(maps, dim=1)
