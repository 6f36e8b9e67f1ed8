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


def has_bfloat16() -> bool:
    """Whether the device has instructions for it. Emulated, it is several times slower than float32."""
    if get_device() == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if get_device() == "cpu":
        return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return True
