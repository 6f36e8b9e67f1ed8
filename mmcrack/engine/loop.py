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

from mmcrack.errors import InputError


class _Relay:
    """Batches from one of MMEngine's endless iterators for some steps, and then from another."""

    def __init__(self, first: Any, second: Any, first_steps: int) -> None:
        self.first, self.second, self.remaining = first, second, first_steps

    def __next__(self) -> Sequence[dict]:
        self.remaining -= 1
        return next(self.first if self.remaining >= 0 else self.second)

    def skip_iter(self, steps: int) -> None:
        self.first.skip_iter(min(steps, self.remaining))
        self.second.skip_iter(max(steps - self.remaining, 0))
        self.remaining -= steps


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
        self.finale_start = round(steps * (1 - finale["share"])) if finale else steps
        if finale:
            dataset = copy.copy(loader.dataset)
            dataset.pipeline = Compose(finale["pipeline"])
            last = dict(dataloader, dataset=dataset, batch_size=finale["batch_size"])
            later = type(self.dataloader_iterator)(runner.build_dataloader(last, seed=runner.seed))
            self.dataloader_iterator = _Relay(self.dataloader_iterator, later, self.finale_start)

    def run(self) -> nn.Module:
        # Checked ahead of the backward pass, in which grid_sample crashes the process on NaN.
        with self.runner.model.register_forward_hook(self._stop_unless_finite):
            return super().run()

    def run_iter(self, data_batch: Sequence[dict]) -> None:
        entropy = np.random.SeedSequence([self.runner.seed, self.runner.rank, self.iter])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        if self.iter >= self.finale_start:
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
