"""Training."""

import copy
import sys
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.runner import CheckpointLoader

from mmcrack.apis.config import crack_metrics
from mmcrack.engine.checkpoints import final_checkpoint, read_checkpoint
from mmcrack.engine.device import has_bfloat16, usable_device
from mmcrack.engine.memory import reuse_freed_memory
from mmcrack.engine.runner import CrackRunner
from mmcrack.errors import InputError
from mmcrack.export.onnx_file import check_exportable, export
from mmcrack.inference.runtime import EXPORTED_NAME


def train(cfg: Config, resume: bool = False, amp: bool = False) -> Path:
    """Train in `cfg.work_dir`. Returns the checkpoint that was best on validation, or without any, the last."""
    cfg, work_dir = copy.deepcopy(cfg), Path(cfg.work_dir)
    cfg.resume = resume or cfg.get("resume", False)
    if not cfg.resume and any(work_dir.glob("*.pth")):
        raise InputError(f"{work_dir} already holds a run. Continue it with --resume, or give another --work-dir.")
    crack_metrics(cfg, "val_evaluator")
    if cfg.get("export_when_trained"):
        check_exportable(cfg)
    device = usable_device()
    if amp and has_bfloat16():
        cfg.optim_wrapper.type = "BFloat16OptimWrapper"
    elif amp and device == "cuda":
        cfg.optim_wrapper.type = "AmpOptimWrapper"
    elif amp:
        print("note: this processor has no bfloat16 instructions, so it trains faster in float32.", file=sys.stderr)
    if device != "cpu" and cfg.train_dataloader.get("num_workers") is None:
        cfg.train_dataloader.num_workers = 4  # on a CPU they would only take cores from the model
    # Weights named in an init_cfg come through MMEngine's loader, which would unpickle anything.
    CheckpointLoader.register_scheme("", read_checkpoint, force=True)
    reuse_freed_memory()
    CrackRunner.from_cfg(cfg).train()
    if cfg.get("export_when_trained") and is_main_process():
        export(cfg, final_checkpoint(work_dir), work_dir / EXPORTED_NAME, int8_encoder=True)
    return final_checkpoint(work_dir)
