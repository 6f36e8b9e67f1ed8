"""The device that a run uses."""

import functools

import torch
from mmengine.device import get_device, utils

from mmcrack.models.layers.dysample import DySample


@functools.cache
def usable_device() -> str:
    """Return the device that MMEngine chose, or the CPU in place of an Apple GPU that cannot train `grid_sample`."""
    if get_device() == "mps":
        try:
            DySample(4, 2).to("mps")(torch.ones(1, 4, 2, 2, device="mps")).sum().backward()
        except RuntimeError:
            utils.DEVICE = "cpu"
    return get_device()


def has_bfloat16() -> bool:
    """Say whether the device has bfloat16 instructions. Without them, bfloat16 is several times slower than float32."""
    if get_device() == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if get_device() == "cpu":
        return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return True
