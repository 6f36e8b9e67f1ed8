"""Refusing mixtures of stock parts that would run without an error, and never do what was meant."""

from typing import Any

import numpy as np
from mmengine.dataset import InfiniteSampler
from mmengine.runner import EpochBasedTrainLoop
from mmseg.datasets import BaseSegDataset
from mmseg.datasets.transforms import LoadAnnotations

from mmcrack.errors import InputError
from mmcrack.labels import IGNORED

_LABELS_TRIED = 50


def check_epochs_end(loop: Any) -> None:
    """Refuse a loop that counts epochs with a sampler that never runs out."""
    if isinstance(loop, EpochBasedTrainLoop) and isinstance(loop.dataloader.sampler, InfiniteSampler):
        raise InputError(
            "The sampler is endless, so EpochBasedTrainLoop would never finish an epoch. Keep CrackTrainLoop and set "
            'train_cfg.epochs, or use sampler=dict(_delete_=True, type="DefaultSampler", shuffle=True).'
        )


def check_cracks_are_not_ignored(dataset: Any) -> None:
    """Refuse masks of 0 and 255 that are read by the stock `LoadAnnotations`, to which 255 means "ignore"."""
    for inner in getattr(dataset, "datasets", [dataset.dataset] if hasattr(dataset, "dataset") else []):
        check_cracks_are_not_ignored(inner)
    steps = dataset.pipeline.transforms if isinstance(dataset, BaseSegDataset) else []
    if loader := next((step for step in steps if type(step) is LoadAnnotations), None):
        indices = np.unique(np.linspace(0, len(dataset) - 1, _LABELS_TRIED).astype(int)).tolist()
        labels = (loader(dataset.get_data_info(index))["gt_seg_map"] for index in indices)
        if {int(value) for label in labels for value in np.unique(label)} == {0, IGNORED}:
            raise InputError(
                f"The masks of {dataset.data_root} hold only 0 and 255, and LoadAnnotations ignores 255, so no pixel "
                "would be crack. Put LoadCrackMask in its place in each pipeline, or use CrackDataset."
            )
