"""Several sources as one training set."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from mmengine.dataset import Compose
from mmseg.registry import DATASETS
from torch.utils.data import Dataset

from mmcrack.datasets.cache import ArrayCache
from mmcrack.datasets.dataset import CrackDataset
from mmcrack.datasets.label_styles import STYLES
from mmcrack.datasets.sampler import seed_transforms
from mmcrack.datasets.sources import Sample, list_samples


@DATASETS.register_module()
class MixedCrackDataset(Dataset):
    """Each item is a picture drawn at random from the training part of a source chosen by weight.

    Args:
        sources: for each name that `list_samples` knows, its `weight`, the style of its `labels` (see
            `label_styles`), the `scale` range for `RandomCrackCrop`, the chances for `PaintFieldScene` as
            `paint`, and its `role` there, `cracks` or `surface`. A source of weight 0 is held out, and need not exist.
        data_root: the folder that holds the sets' folders.
    """

    metainfo = CrackDataset.METAINFO

    def __init__(self, sources: Mapping[str, dict], pipeline: Sequence[dict], data_root: str = "data") -> None:
        self.sources: list[dict] = [
            dict(source, samples=list_samples(name, Path(data_root)))
            for name, source in sources.items()
            if source["weight"]
        ]
        self.pipeline = Compose(pipeline)
        self.cache = ArrayCache(megabytes=2000)  # decoding would cost a fifth of a small model's step

    def __len__(self) -> int:
        return sum(len(source["samples"]) for source in self.sources)

    def __getitem__(self, index: int) -> dict:
        seed_transforms(index)
        return self.pipeline(self.draw() | dict(draw=self.draw))

    def draw(self, role: str | None = None) -> dict:
        """Draw a picture, with its label and its source's settings. `role` keeps to the sources that have it."""
        sources = [source for source in self.sources if role in (None, source.get("role"))] or self.sources
        weights = np.array([source["weight"] for source in sources])
        source = sources[np.random.choice(len(sources), p=weights / weights.sum())]
        loader = source["samples"][np.random.randint(len(source["samples"]))]
        image, label = self.cache.get(loader, lambda: _load(loader, source.get("labels", "exact")))
        settings = dict(crop_scale=source.get("scale"), paint=source.get("paint", {}))
        return dict(img=image, gt_seg_map=label, seg_fields=["gt_seg_map"], **settings)


def _load(loader: Callable[[], Sample], style: str) -> Sample:
    image, mask = loader()
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR), STYLES[style](image, mask)
