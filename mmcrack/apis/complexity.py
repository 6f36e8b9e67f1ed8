"""Parameters and multiply-adds."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from mmengine.config import Config
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from mmcrack.apis.config import build_model
from mmcrack.engine.one_channel import size_divisor
from mmcrack.models.layers.sizing import pad_to_multiple
from mmcrack.models.layers.token_mixers import GBST, QShift


@dataclass(frozen=True)
class Cost:
    """The number of parameters and of multiply-adds."""

    params: int
    macs: int


class _Network(nn.Sequential):
    """The parts of a segmentor, each called as a module, which is what the counter tracks."""


def complexity(cfg: Config, shape: tuple[int, int] = (512, 512)) -> dict[str, Cost]:
    """Count the cost of one picture of `shape` (height, width) for each module, by name. "" is the whole model."""
    model = build_model(cfg)
    network = _Network()
    for name in ("backbone", "neck", "decode_head"):
        if hasattr(model, name):
            network.add_module(name, getattr(model, name))
    picture = pad_to_multiple(torch.empty(1, 3, *shape, device="meta"), size_divisor(model.data_preprocessor))
    # On the meta device nothing is computed, and attention is not fused out of the counter's sight.
    with (
        torch.no_grad(),
        FlopCounterMode(display=False, custom_mapping={torch.ops.aten.cumsum: _scan}) as counter,
    ):
        network.to("meta").requires_grad_(False)(picture)
    flops = {name.partition(".")[2]: sum(ops.values()) for name, ops in counter.get_flop_counts().items()}
    # A shift only moves data, though it is run as a convolution.
    for shift in [name for name, module in network.named_modules() if isinstance(module, GBST | QShift)]:
        moved = flops[shift]
        flops |= {name: flops[name] - moved for name in flops if not name or f"{shift}.".startswith(f"{name}.")}

    def macs(name: str, module: nn.Module) -> int:
        if name in flops:
            return flops[name] // 2
        return sum(macs(f"{name}.{part}", child) for part, child in module.named_children())

    return {
        name: Cost(sum(weight.numel() for weight in module.parameters()), macs(name, module))
        for name, module in network.named_modules()
    }


def _scan(shape: torch.Size, *args: Any, **kwargs: Any) -> int:
    """Count the operations of a cumulative sum. Each step is one multiply-add, which the counter calls two."""
    return 2 * math.prod(shape)
