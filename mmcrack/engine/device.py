"""The device that a run uses."""

import torch
from mmengine.device import get_device, utils

from mmcrack.models.layers.dysample import DySample


def usable_device() -> str:
    """MMEngine's choice, but an Apple GPU gives way to the CPU where PyTorch has no `grid_sample` to train on it."""
    if get_device() == "mps":
        try:
            DySample(4, 2).to("mps")(torch.ones(1, 4, 2, 2, device="mps")).sum().backward()
        except RuntimeError:
            utils.DEVICE = "cpu"
    return get_device()
