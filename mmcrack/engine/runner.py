"""MMEngine's runner, with strict and safe loading, and distributed runs on CPUs."""

import atexit
import copy
import itertools
import warnings
from pathlib import Path
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.dist import barrier
from mmengine.model import MMDistributedDataParallel, is_model_wrapper, revert_sync_batchnorm
from mmengine.runner import Runner
from torch import nn

from mmcrack.engine.checkpoints import latest_checkpoint, load_weights, read_checkpoint
from mmcrack.engine.cpu_convolutions import speed_up_convolutions
from mmcrack.engine.device import usable_device
from mmcrack.errors import InputError

_runs = itertools.count()


class CrackRunner(Runner):
    """The runner of our commands. On a CPU it also gives the model quicker convolutions."""

    def __init__(self, experiment_name: str | None = None, **kwargs: Any) -> None:
        # MMEngine shares one log among the runs of a process that have one name and start in the same second.
        name = experiment_name or f"{Path(kwargs['work_dir']).name}_{next(_runs)}"
        super().__init__(experiment_name=name, **kwargs)

    def setup_env(self, env_cfg: dict) -> None:
        if usable_device() == "cpu" and self.launcher == "pytorch" and not torch.distributed.is_initialized():
            torch.distributed.init_process_group("gloo")
            atexit.register(torch.distributed.destroy_process_group)
        super().setup_env(env_cfg)

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        super().call_hook(fn_name, **kwargs)
        if fn_name == "after_run":
            barrier()  # a process can abort if Python exits while gloo's threads are still at work

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if get_device() == "cpu":
            speed_up_convolutions(model)
        if not self.distributed or get_device() != "cpu":
            return super().wrap_model(model_wrapper_cfg, model)
        return MMDistributedDataParallel(
            module=revert_sync_batchnorm(model),
            broadcast_buffers=False,
            find_unused_parameters=self.cfg.get("find_unused_parameters", False),
        )

    def load_checkpoint(self, filename: str, map_location: Any = "cpu", **_: Any) -> dict:
        """Load a checkpoint without running code from it, and refuse one that does not fit the model."""
        checkpoint = read_checkpoint(filename, map_location)
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        model = self.model.module if is_model_wrapper(self.model) else self.model
        new_head = self.cfg.get("new_head", False) and filename == self._load_from
        load_weights(model, checkpoint["state_dict"], filename, new_head)
        self._has_loaded = True
        self.logger.info(f"Load checkpoint from {filename}")
        return checkpoint

    def resume(self, filename: str, *args: Any, **kwargs: Any) -> None:
        """Continue from a checkpoint. If the run's length has changed, the learning rate follows the new schedule."""
        schedulers = self.param_schedulers if isinstance(self.param_schedulers, list) else []
        groups = self.optim_wrapper.param_groups
        fresh, rates = [copy.deepcopy(each.state_dict()) for each in schedulers], [group["lr"] for group in groups]
        super().resume(filename, *args, **kwargs)
        if all(each.end == state["end"] for each, state in zip(schedulers, fresh, strict=True)):
            return
        for group, rate in zip(self.optim_wrapper.param_groups, rates, strict=True):
            group["lr"] = rate
        for scheduler, state in zip(schedulers, fresh, strict=True):
            scheduler.load_state_dict(state)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that the optimiser has not stepped yet
            for step in range(self.iter):
                for scheduler in schedulers:
                    if not scheduler.by_epoch or step < self.epoch:
                        scheduler.step()

    def load_or_resume(self) -> None:
        """Load the starting weights or, with `resume`, continue from the run's last checkpoint."""
        if not self._resume or self._has_loaded:
            return super().load_or_resume()
        # The run's own checkpoints come first: load_from may be only the weights that it started from.
        if latest := latest_checkpoint(Path(self.work_dir)):
            return self.resume(str(latest))
        named = read_checkpoint(self._load_from) if self._load_from else {"meta": {}}
        if "optimizer" in named:
            return self.resume(self._load_from)
        if "iter" in named["meta"]:
            raise InputError(
                f"{self._load_from} has no optimiser state, so a run cannot resume from it. Resume from an "
                "iter_*.pth, or leave out --resume to start a new run from these weights."
            )
        self.logger.warning(f"{self.work_dir} has no checkpoint to resume from. Starting at step 0.")
        if self._load_from:
            self.load_checkpoint(self._load_from)
