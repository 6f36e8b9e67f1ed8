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
from mmengine.runner import CheckpointLoader, Runner
from mmseg.registry import HOOKS
from torch import nn

from mmcrack import zoo
from mmcrack.datasets.dataset import CrackDataset
from mmcrack.engine.safe_unpickling import load_without_code
from mmcrack.errors import InputError, name_some
from mmcrack.files import atomic_path

FORMAT_VERSION = 1
BEST = "best.pth"
FROZEN_IN_ONNX = "frozen_in_onnx"  # a key in the metadata of a safetensors file
_HEADS = ("decode_head.", "auxiliary_head.")
_USUAL_SCORES = ("pooled/f1", "mIoU")  # of CrackMetric and of IoUMetric


def read_checkpoint(path: str | Path, map_location: Any = "cpu") -> dict:
    """Read a `.pth` or `.safetensors` file, or a bundled model, as a dict with at least `state_dict` and `meta`."""
    path = zoo.resolve(path, ".safetensors")
    if not path.is_file():
        raise InputError(f"There is no checkpoint at {path}.")
    try:
        if path.suffix == ".safetensors":
            contents = safetensors.torch.load_file(path) | _weights_kept_beside(path)
        else:
            contents = load_without_code(path, map_location)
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
    if path.suffix == ".safetensors":
        checkpoint["meta"]["dataset_meta"] = dict(CrackDataset.METAINFO)  # MMSegmentation's viewers draw by it
    return checkpoint


# With this, `init_model`, `MMSegInferencer` and a stock runner take a bundled model's name or a safetensors file.
CheckpointLoader.register_scheme([r".*\.safetensors$", f"({'|'.join(zoo.TERMS)})$"], read_checkpoint, force=True)


def frozen_products(onnx_file: Path) -> dict[str, torch.Tensor]:
    """Read the weights of a frozen encoder's linear layers back from an exported model that holds them in 8 bits."""
    stored = {tensor.name: tensor for tensor in onnx.load(onnx_file).graph.initializer}
    names = [name.removesuffix("_quantized") for name in stored if re.fullmatch(r"backbone\..*_quantized", name)]
    parts = {
        name: [onnx.numpy_helper.to_array(stored[name + part]) for part in ("_quantized", "_scale")] for name in names
    }
    return {name: torch.tensor((whole * scale).T.copy()) for name, (whole, scale) in parts.items()}


def _weights_kept_beside(path: Path) -> dict[str, torch.Tensor]:
    """Read a bundled model's frozen encoder. To keep the package small, it is stored only in the ONNX file."""
    with safetensors.safe_open(path, "pt") as file:
        is_split = (file.metadata() or {}).get(FROZEN_IN_ONNX)
    return frozen_products(path.with_suffix(".onnx")) if is_split else {}


def load_weights(
    model: nn.Module, weights: dict[str, torch.Tensor], source: str | Path, new_head: bool = False
) -> None:
    """Load all of the model's weights, or say how the checkpoint differs.

    With `new_head`, the heads take only the weights that fit them by name and shape, and keep their own for the rest.
    """
    wanted = model.state_dict()
    if new_head:
        fitting = {key: value for key, value in weights.items() if key in wanted and value.shape == wanted[key].shape}
        heads = {key: fitting.get(key, value) for key, value in wanted.items() if key.startswith(_HEADS)}
        weights = {key: value for key, value in weights.items() if not key.startswith(_HEADS)} | heads
    differences = {
        "missing": [key for key in wanted if key not in weights],
        "not in the model": [key for key in weights if key not in wanted],
        "of another shape": [key for key in wanted if key in weights and weights[key].shape != wanted[key].shape],
    }
    if found := [f"  {len(keys)} {kind}: {name_some(keys, 3)}" for kind, keys in differences.items() if keys]:
        if all(key.startswith(_HEADS) for keys in differences.values() for key in keys):
            found.append("Only the head differs. To train from the rest, set new_head=True in the config.")
        raise InputError("\n".join([f"{source} is a checkpoint of another model. Its weights:", *found]))
    model.load_state_dict(weights)


def latest_checkpoint(work_dir: Path) -> Path | None:
    """Find the last checkpoint of a run. It goes by name, since MMEngine's note goes stale if the folder moves."""
    matches = (re.fullmatch(r"(?:iter|epoch)_(\d+)\.pth", path.name) for path in work_dir.glob("*.pth"))
    steps = {int(match[1]): work_dir / match[0] for match in matches if match}
    return steps[max(steps)] if steps else None


def final_checkpoint(work_dir: Path) -> Path:
    """Find the checkpoint that was best on validation or, for a run that chose none, the last."""
    best = sorted(work_dir.glob("best*.pth"))  # the stock hook adds the score's name and the step
    return best[0] if best else latest_checkpoint(work_dir) or work_dir / BEST


@register_backend("atomic")
class AtomicBackend(LocalBackend):
    """An MMEngine file backend that leaves the old file in place until the new one is whole."""

    def put(self, obj: bytes, filepath: str | Path) -> None:
        with atomic_path(Path(filepath), durable=True) as partial:
            partial.write_bytes(obj)


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """Writes atomically, stores only tensors and plain values, and keeps the best weights as `best.pth`.

    Args:
        save_best: the score that chooses `best.pth`. With "auto" it is `pooled/f1`, or else `mIoU`, or else the first.
    """

    def __init__(self, save_best: str | None = "auto", max_keep_ckpts: int = 2, **kwargs: Any) -> None:
        defaults = dict(by_epoch=False, rule="greater", backend_args=dict(backend="atomic"))
        super().__init__(save_best=save_best, max_keep_ckpts=max_keep_ckpts, **defaults | kwargs)
        self.is_training = False
        self.best_score: float | None = None

    def before_train(self, runner: Runner) -> None:
        """Clear away half-written checkpoints, and pick up a resumed run's best score."""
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
        if key == "auto":
            key = next(name for name in (*_USUAL_SCORES, *metrics) if name in metrics)
        if key not in metrics:
            raise InputError(f"save_best is {key}, but validation gives only {', '.join(metrics)}.")
        if self.best_score is not None and not self.rule_map[self.rules[0]](metrics[key], self.best_score):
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
