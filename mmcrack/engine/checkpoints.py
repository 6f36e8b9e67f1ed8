"""Checkpoints that survive a kill, and load without running code."""

import pickle
import re
from pathlib import Path
from typing import Any

import onnx
import safetensors.torch
import torch
from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner
from mmseg.registry import HOOKS
from torch import nn

from mmcrack import zoo
from mmcrack.errors import InputError, name_some
from mmcrack.files import atomic_path

FORMAT_VERSION = 1
BEST = "best.pth"
FROZEN_IN_ONNX = "frozen_in_onnx"  # a key in the metadata of a safetensors file


def read_checkpoint(path: str | Path, map_location: Any = "cpu") -> dict:
    """A `.pth` or `.safetensors` file, or a bundled model, as a dict with at least `state_dict` and `meta`."""
    path = zoo.resolve(path, ".safetensors")
    if not path.is_file():
        raise InputError(f"There is no checkpoint at {path}.")
    try:
        if path.suffix == ".safetensors":
            contents = safetensors.torch.load_file(path) | _weights_kept_beside(path)
        else:
            contents = torch.load(path, map_location, weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} was refused: it is not just tensors and plain values, and loading anything else can run code."
        ) from None
    except Exception as error:  # a damaged file can fail anywhere in the decoder
        raise InputError(f"{path} is damaged, or is not a checkpoint: {error}") from error
    if not isinstance(contents, dict):
        raise InputError(f"{path} is not a checkpoint: it holds a {type(contents).__name__}.")
    checkpoint: dict = {"meta": {}} | (contents if "state_dict" in contents else {"state_dict": contents})
    if checkpoint["meta"].get("mmcrack_format", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later mmcrack. Upgrade to open it.")
    checkpoint["meta"].pop("config", None)  # Runner.resume would execute it
    return checkpoint


def frozen_products(onnx_file: Path) -> dict[str, torch.Tensor]:
    """The weights of a frozen encoder's linear layers, read back from an exported model that holds them in 8 bits."""
    stored = {tensor.name: tensor for tensor in onnx.load(onnx_file).graph.initializer}
    names = [name.removesuffix("_quantized") for name in stored if re.fullmatch(r"backbone\..*_quantized", name)]
    parts = {
        name: [onnx.numpy_helper.to_array(stored[name + part]) for part in ("_quantized", "_scale")] for name in names
    }
    return {name: torch.tensor((whole * scale).T.copy()) for name, (whole, scale) in parts.items()}


def _weights_kept_beside(path: Path) -> dict[str, torch.Tensor]:
    """A bundled model stores its frozen encoder only once, in its ONNX file, to keep the package small."""
    with safetensors.safe_open(path, "pt") as file:
        is_split = (file.metadata() or {}).get(FROZEN_IN_ONNX)
    return frozen_products(path.with_suffix(".onnx")) if is_split else {}


def load_weights(model: nn.Module, weights: dict[str, torch.Tensor], source: str | Path) -> None:
    """Load all of the model's weights, or say how the checkpoint differs."""
    wanted = model.state_dict()
    differences = {
        "missing": [key for key in wanted if key not in weights],
        "not in the model": [key for key in weights if key not in wanted],
        "of another shape": [key for key in wanted if key in weights and weights[key].shape != wanted[key].shape],
    }
    if found := [f"  {len(keys)} {kind}: {name_some(keys, 3)}" for kind, keys in differences.items() if keys]:
        raise InputError("\n".join([f"{source} is a checkpoint of another model. Its weights:", *found]))
    model.load_state_dict(weights)


def latest_checkpoint(work_dir: Path) -> Path | None:
    """Found by name, since MMEngine's `last_checkpoint` note goes stale when the folder moves."""
    matches = (re.fullmatch(r"(?:iter|epoch)_(\d+)\.pth", path.name) for path in work_dir.glob("*.pth"))
    steps = {int(match[1]): work_dir / match[0] for match in matches if match}
    return steps[max(steps)] if steps else None


def final_checkpoint(work_dir: Path) -> Path:
    """The best on validation or, for a run that chose none, the last."""
    return work_dir / BEST if (work_dir / BEST).exists() else latest_checkpoint(work_dir) or work_dir / BEST


@register_backend("atomic")
class AtomicBackend(LocalBackend):
    def put(self, obj: bytes, filepath: str | Path) -> None:
        with atomic_path(Path(filepath), durable=True) as partial:
            partial.write_bytes(obj)


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """Writes atomically, stores only tensors and plain values, and keeps the best weights as `best.pth`."""

    def __init__(self, save_best: str | None = "pooled/f1", max_keep_ckpts: int = 2, **kwargs: Any) -> None:
        defaults = dict(by_epoch=False, rule="greater", backend_args=dict(backend="atomic"))
        super().__init__(save_best=save_best, max_keep_ckpts=max_keep_ckpts, **defaults | kwargs)
        self.is_training = False
        self.best_score: float | None = None

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        self.is_training = True
        for cut_off in Path(self.out_dir).glob(".partial-*.pth") if is_main_process() else ():
            cut_off.unlink()
        best = Path(self.out_dir, BEST)
        if runner.iter > 0 and best.exists():
            self.best_score = read_checkpoint(best)["meta"].get("score")
        # A step is saved before it is validated, so the run may have been killed between the two.
        was_due = runner.iter % runner.val_interval == 0 or runner.iter == runner.max_iters
        if runner.iter > 0 and was_due and runner.val_loop is not None:
            runner.val_loop.run()

    def after_train(self, runner: Runner) -> None:
        super().after_train(runner)
        self.is_training = False

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint["meta"]["mmcrack_format"] = FORMAT_VERSION
        hub = checkpoint["message_hub"]
        hub["log_scalars"] = {}  # these are objects; the logs on disk have the same history
        hub["runtime_info"] = {
            key: value for key, value in hub["runtime_info"].items() if key in ("epoch", "iter", "keep_ckpt_ids")
        }

    def _save_best_checkpoint(self, runner: Runner, metrics: dict) -> None:
        if not self.save_best or not self.is_training:
            return
        key = self.key_indicators[0]
        if self.best_score is not None and not self.is_better_than[key](metrics[key], self.best_score):
            return
        self.best_score = float(metrics[key])
        runner.save_checkpoint(
            self.out_dir,
            BEST,
            save_optimizer=False,
            save_param_scheduler=False,
            meta=dict(epoch=runner.epoch, iter=runner.iter, score=self.best_score),
            backend_args=self.backend_args,
        )
        if is_main_process():
            runner.logger.info(f"The best checkpoint, with {key} {self.best_score:.4f}, is saved to {BEST}.")
