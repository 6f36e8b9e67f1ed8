"""MMSegmentation's Hamburger head, made repeatable."""

from typing import Any

import torch
from mmseg.models.decode_heads.ham_head import NMF2D, LightHamHead
from mmseg.registry import MODELS
from torch import Tensor


class _RepeatableNMF(NMF2D):
    """The matrix factorisation, with starting bases that are saved with the model."""

    def __init__(self, channels: int, args: dict) -> None:
        super().__init__(args)
        self.register_buffer("fixed_bases", super()._build_bases(1, self.S, channels // self.S, self.R, "cpu"))

    def _build_bases(self, B: int, S: int, D: int, R: int, device: torch.device | None = None) -> Tensor:
        return super()._build_bases(B, S, D, R, device) if self.training else self.fixed_bases.repeat(B, 1, 1)


@MODELS.register_module()
class RepeatableHamHead(LightHamHead):
    """`LightHamHead` factorises from random bases on every call. In evaluation, this starts from saved ones."""

    def __init__(self, ham_channels: int = 512, ham_kwargs: dict | None = None, **kwargs: Any) -> None:
        super().__init__(ham_channels, ham_kwargs or {}, **kwargs)
        self.hamburger.ham = _RepeatableNMF(ham_channels, ham_kwargs or {})
