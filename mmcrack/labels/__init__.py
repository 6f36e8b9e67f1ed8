"""Reading mask files and annotation files as binary masks."""

from mmcrack.labels.masks import IGNORED, CrackValue, binarize, read_label, read_mask, read_mask_pixels
from mmcrack.labels.pairing import pair_by_stem

__all__ = ["IGNORED", "CrackValue", "binarize", "pair_by_stem", "read_label", "read_mask", "read_mask_pixels"]
