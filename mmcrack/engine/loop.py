"""The training loop."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.runner import IterBasedTrainLoop, Runner
from mmseg.registry import LOOPS
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from mmcrack.datasets.dataset import with_crack_loaders
from mmcrack.errors import InputError


class _TwoStageLoader:
    """Gives batches from one of MMEngine's endless iterators for `first_steps` steps, and then from another."""

    def __init__(self, first: Any, second: Any, first_steps: int) -> None:
        self.first, self.second, self.first_steps = first, second, first_steps
        self.steps_taken = 0

    @property
    def is_in_second_stage(self) -> bool:
        """Whether the latest batch came from the second iterator."""
        return self.steps_taken > self.first_steps

    def __next__(self) -> Sequence[dict]:
        self.steps_taken += 1
        return next(self.second if self.is_in_second_stage else self.first)

    def skip_iter(self, steps: int) -> None:
        """Pass over the batches of the steps that a resumed run has already taken."""
        self.first.skip_iter(min(steps, self.first_steps))
        self.second.skip_iter(max(steps - self.first_steps, 0))
        self.steps_taken = steps


@LOOPS.register_module()
class CrackTrainLoop(IterBasedTrainLoop):
    """Counts in steps, so that a run resumes mid-epoch and ends with the weights of an unbroken one.

    Args:
        epochs: the length of the run, where `max_iters` is not given.
        val_interval: steps between validations; one epoch by default. The last step is always validated.
        finale: a `batch_size` and a `pipeline` that take over for the last `share` of the steps. Its batches are
            too small for BatchNorm, which then keeps the statistics that it has.
    """

    dataloader_iterator: Any

    def __init__(
        self,
        runner: Runner,
        dataloader: dict,
        max_iters: int | None = None,
        epochs: int | None = None,
        val_interval: int | None = None,
        finale: dict | None = None,
        **kwargs: Any,
    ) -> None:
        loader = runner.build_dataloader(dataloader, seed=runner.seed)
        epoch = math.ceil(len(loader.dataset) / (loader.batch_size * runner.world_size))
        steps = max_iters or (epochs or 0) * epoch
        if steps <= 0:
            raise InputError("train_cfg needs a positive max_iters or epochs.")
        super().__init__(runner, loader, steps, val_interval=val_interval or epoch, **kwargs)
        if finale:
            dataset = copy.copy(loader.dataset)
            dataset.pipeline = Compose(with_crack_loaders(finale["pipeline"]))
            last = dict(dataloader, dataset=dataset, batch_size=finale["batch_size"])
            later = type(self.dataloader_iterator)(runner.build_dataloader(last, seed=runner.seed))
            first_steps = round(steps * (1 - finale["share"]))
            self.dataloader_iterator = _TwoStageLoader(self.dataloader_iterator, later, first_steps)

    def run(self) -> nn.Module:
        # Checked ahead of the backward pass, in which grid_sample crashes the process on NaN.
        with self.runner.model.register_forward_hook(self._stop_unless_finite):
            return super().run()

    def run_iter(self, data_batch: Sequence[dict]) -> None:
        entropy = np.random.SeedSequence([self.runner.seed, self.runner.rank, self.iter])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        if isinstance(self.dataloader_iterator, _TwoStageLoader) and self.dataloader_iterator.is_in_second_stage:
            for layer in self.runner.model.modules():
                if isinstance(layer, _BatchNorm):
                    layer.eval()
        super().run_iter(data_batch)

    def _stop_unless_finite(self, model: nn.Module, inputs: tuple, losses: Any) -> None:
        for name, value in losses.items() if isinstance(losses, dict) else ():
            if "loss" in name and not torch.isfinite(value).all():
                raise InputError(
                    f"{name} is not finite at step {self.iter + 1}, so training has stopped. Earlier checkpoints "
                    "are untouched. Try a lower optim_wrapper.optimizer.lr, or train without --amp."
                )
