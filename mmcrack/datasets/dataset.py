"""The data set class."""

from pathlib import Path
from typing import Any

from mmseg.datasets import BaseSegDataset
from mmseg.registry import DATASETS

from mmcrack.datasets.layouts import find_pairs
from mmcrack.datasets.sampler import seed_transforms
from mmcrack.labels import CrackValue
from mmcrack.labels.checks import check_pairs


@DATASETS.register_module()
class CrackDataset(BaseSegDataset):
    """One split of a set of pictures and masks. Every pair is checked before any is used.

    Args:
        layout: a key of `LAYOUTS`.
        split: `train`, `val`, `test`, or `trainval` for the first two together.
        data_root: `data/<layout>` by default.
        crack_value: the grey level or RGB colour of the cracks, for masks that are ambiguous.
    """

    METAINFO = dict(classes=("background", "crack"), palette=[[0, 0, 0], [255, 255, 255]])

    def __init__(
        self,
        layout: str,
        split: str,
        data_root: str | None = None,
        crack_value: CrackValue = None,
        **kwargs: Any,
    ) -> None:
        self.layout, self.split, self.crack_value = layout, split, crack_value
        super().__init__(data_root=data_root or f"data/{layout}", **kwargs)

    def load_data_list(self) -> list[dict]:
        pairs = find_pairs(self.layout, Path(self.data_root), self.split)
        shares = check_pairs(pairs, self.crack_value, need_cracks=self.split.startswith("train"))
        common = dict(crack_value=self.crack_value, seg_fields=[])
        return [
            dict(common, img_path=str(picture), seg_map_path=str(mask), crack_share=share)
            for (picture, mask), share in zip(pairs, shares, strict=True)
        ]

    def __getitem__(self, index: int) -> dict:
        seed_transforms(index)
        return super().__getitem__(int(index))
