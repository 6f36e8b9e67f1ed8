"""A sampler that makes augmentation depend only on the seed and on how far the run has come."""

import itertools
from collections.abc import Iterator

import numpy as np
from mmengine.dataset import InfiniteSampler
from mmseg.registry import DATA_SAMPLERS


class _SeededIndex(int):
    seed: tuple[int, int]


@DATA_SAMPLERS.register_module()
class SeededSampler(InfiniteSampler):
    """Each index carries a seed, so a resumed run, or one with other workers, sees the very same crops."""

    def _indices_of_rank(self) -> Iterator[int]:
        for position, index in zip(itertools.count(self.rank, self.world_size), super()._indices_of_rank()):
            seeded = _SeededIndex(index)
            seeded.seed = (self.seed, position)
            yield seeded


def seed_transforms(index: int) -> None:
    """Seed NumPy's global generator, from which MMSegmentation's transforms and ours draw."""
    if isinstance(index, _SeededIndex):
        np.random.seed(index.seed)
