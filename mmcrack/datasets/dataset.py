"""The data set class."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmseg.datasets import BaseSegDataset
from mmseg.registry import DATASETS

from mmcrack.datasets.layouts import find_listed_pairs, find_pairs
from mmcrack.datasets.sampler import seed_transforms
from mmcrack.labels import CrackValue
from mmcrack.labels.checks import check_pairs

_CRACK_LOADERS = {"LoadImageFromFile": "LoadPhoto", "LoadAnnotations": "LoadCrackMask"}


@DATASETS.register_module()
class CrackDataset(BaseSegDataset):
    """One split of a set of pictures and masks. Every pair is checked before any is used.

    Args:
        layout: a key of `LAYOUTS`.
        split: `train`, `val`, `test`, or `trainval` for the first two together.
        data_root: `data/<layout>` by default.
        crack_value: the grey level or RGB colour of the cracks, for masks that are ambiguous.
        split_file: a text file that names the pictures of this split, one a line. It replaces the layout's own split.
        pipeline: in it, the stock `LoadImageFromFile` and `LoadAnnotations` stand for `LoadPhoto` and `LoadCrackMask`.
    """

    METAINFO = dict(classes=("background", "crack"), palette=[[0, 0, 0], [255, 40, 40]])

    def __init__(
        self,
        layout: str,
        split: str,
        data_root: str | None = None,
        crack_value: CrackValue = None,
        split_file: str | None = None,
        pipeline: Sequence = (),
        **kwargs: Any,
    ) -> None:
        self.layout, self.split, self.crack_value = layout, split, crack_value
        ann_file = kwargs.pop("ann_file", None)  # MMSegmentation's name for the same thing
        self.split_file = split_file or ann_file
        super().__init__(data_root=data_root or f"data/{layout}", pipeline=with_crack_loaders(pipeline), **kwargs)

    def load_data_list(self) -> list[dict]:
        root = Path(self.data_root)
        if self.split_file:
            pairs = find_listed_pairs(self.layout, root, Path(self.split_file))
        else:
            pairs = find_pairs(self.layout, root, self.split)
        shares = check_pairs(pairs, self.crack_value, need_cracks=self.split.startswith("train"))
        common = dict(crack_value=self.crack_value, seg_fields=[], reduce_zero_label=False)
        return [
            dict(common, img_path=str(picture), seg_map_path=str(mask), crack_share=share)
            for (picture, mask), share in zip(pairs, shares, strict=True)
        ]

    def __getitem__(self, index: int) -> dict:
        seed_transforms(index)
        return super().__getitem__(int(index))


def with_crack_loaders(steps: Any) -> Any:
    """Return a pipeline's config with our loaders in place of the stock ones, wherever they are nested.

    The stock `LoadAnnotations` would read a mask of 0 and 255 as having no crack, since 255 means "ignore".
    """
    if isinstance(steps, list | tuple):
        return [with_crack_loaders(step) for step in steps]
    if isinstance(steps, dict) and steps.get("type") in _CRACK_LOADERS:
        return dict(type=_CRACK_LOADERS[steps["type"]])
    if isinstance(steps, dict) and "transforms" in steps:
        return dict(steps, transforms=with_crack_loaders(steps["transforms"]))
    return steps
