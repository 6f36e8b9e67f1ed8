"""Tensor functions with no parameters."""

from mmcrack.ops.scans import scan_order
from mmcrack.ops.shifts import gbst, q_shift
from mmcrack.ops.wkv import dy_wkv, dy_wkv_reference

__all__ = ["dy_wkv", "dy_wkv_reference", "gbst", "q_shift", "scan_order"]
