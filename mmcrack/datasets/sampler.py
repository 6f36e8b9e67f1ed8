"""A sampler that makes augmentation depend only on the seed and on how far the run has come."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from mmengine.dataset import InfiniteSampler
from mmseg.registry import DATA_SAMPLERS


class _SeededIndex(int):
    """The index of a sample, which also carries the seed for its augmentation."""

    seed: tuple[int, int]


@DATA_SAMPLERS.register_module()
class SeededSampler(InfiniteSampler):
    """Each index carries a seed, so a resumed run, or one with other workers, sees the very same crops.

    Args:
        by_crack_area: the share of the pictures that are drawn in proportion to their area of crack. Wide cracks
            are in few pictures, yet they are most of the crack pixels.
    """

    def __init__(self, dataset: Any, by_crack_area: float = 0.0, **kwargs: Any) -> None:
        self.by_crack_area = by_crack_area
        super().__init__(dataset, **kwargs)

    def _infinite_indices(self) -> Iterator[int]:
        indices = super()._infinite_indices()
        if not self.by_crack_area:
            return indices
        areas = np.array([self.dataset.get_data_info(index)["crack_share"] for index in range(self.size)])
        rng, odds = np.random.default_rng(self.seed), areas / areas.sum()
        return (int(rng.choice(self.size, p=odds)) if rng.random() < self.by_crack_area else i for i in indices)

    def _indices_of_rank(self) -> Iterator[int]:
        for position, index in zip(itertools.count(self.rank, self.world_size), super()._indices_of_rank()):
            seeded = _SeededIndex(index)
            seeded.seed = (self.seed, position)
            yield seeded


def seed_transforms(index: int) -> None:
    """Seed NumPy's global generator, from which MMSegmentation's transforms and ours draw."""
    if isinstance(index, _SeededIndex):
        np.random.seed(index.seed)
