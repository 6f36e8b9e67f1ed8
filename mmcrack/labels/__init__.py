"""Masks and annotation files in, binary masks out."""

from mmcrack.labels.masks import CrackValue, binarize, read_mask, read_mask_pixels
from mmcrack.labels.pairing import pair_by_stem

__all__ = ["CrackValue", "binarize", "pair_by_stem", "read_mask", "read_mask_pixels"]
