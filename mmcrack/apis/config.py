"""From a config's name to a config, and from a config to a model."""

import copy
import difflib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS

from mmcrack.datasets.layouts import is_prepared
from mmcrack.engine.checkpoints import load_weights, read_checkpoint
from mmcrack.errors import InputError
from mmcrack.shipped import find_config


def load_config(
    config: str | Path, options: Mapping[str, Any] | None = None, data_root: str | Path | None = None
) -> Config:
    """Read a config file, or a shipped config by name, and apply `--cfg-options` and `--data-root`."""
    path = find_config(config)
    # For custom_imports: the current folder and the config's own, but never ahead of an installed package.
    sys.path += [place for place in ("", str(path.resolve().parent)) if place not in sys.path]
    try:
        cfg = Config.fromfile(path)
        cfg.merge_from_dict(dict(options or {}))
    except Exception as error:  # a config is a program, and can fail as any program can
        raise InputError(f"The config {path} cannot be loaded: {_first_cause(error)}") from error
    _check_parts(cfg, path)
    # In 0.1 both of these names meant the small network, and its prepared data sets still say so.
    is_small = cfg.model.get("backbone", {}).get("type") == "EdgeEncoder" and not cfg.model.backbone.get("context")
    if is_small and cfg.get("load_from") in ("general", "open"):
        cfg.load_from = "fast"
    # A prepared data set's config goes by its folder: that may have moved, and they are all called config.py.
    folder = path.resolve().parent
    cfg.setdefault("work_dir", str(Path("work_dirs", folder.name if is_prepared(folder) else path.stem)))
    if data_root is None and is_prepared(folder):
        data_root = folder
    if data_root is not None:
        is_mix = any("sources" in dataset for dataset in datasets_of(cfg))  # whose root holds the sets' folders
        for dataset in datasets_of(cfg):
            dataset.data_root = str(Path(data_root, dataset.get("layout", "") if is_mix else ""))
    return cfg


def _first_cause(error: BaseException) -> str:
    """MMEngine answers any failed import with advice about PYTHONPATH, and a plain module with nothing at all."""
    while isinstance(error, ImportError) and isinstance(error.__context__, ImportError):
        error = error.__context__
    return f"{type(error).__name__}: {error}" if str(error) else "it is a module, not a config."


def _check_parts(cfg: Config, path: Path) -> None:
    if "model" not in cfg:
        raise InputError(f"The config {path} has no model.")
    for part in (cfg.model.get(key) for key in ("backbone", "neck", "decode_head")):
        if isinstance(part, dict) and isinstance(name := part.get("type"), str) and MODELS.get(name) is None:
            close = difflib.get_close_matches(name, MODELS.module_dict, n=1, cutoff=0.85)
            hint = f"Did you mean {close[0]}?" if close else "Name the module that registers it in custom_imports."
            raise InputError(f"The config {path} uses {name}, which is not registered. {hint}")


def datasets_of(cfg: Config) -> Iterator[Any]:
    for key in ("train_dataloader", "val_dataloader", "test_dataloader"):
        if cfg.get(key):
            yield cfg[key].dataset


def without_download(model: dict) -> dict:
    """A copy of a model's config that fetches no pretrained weights, which only the start of training needs."""
    model = copy.deepcopy(model)
    backbone = model.get("backbone", {})
    for part in (backbone, backbone.get("context") or {}):
        if part.get("pretrained") is True:
            part["pretrained"] = False
    return model


def build_model(cfg: Config, checkpoint: str | Path | None = None) -> EncoderDecoder:
    """The config's model on the CPU, in evaluation mode. A checkpoint must match it exactly."""
    init_default_scope("mmseg")
    model = revert_sync_batchnorm(MODELS.build(without_download(cfg.model)))
    if checkpoint is not None:
        load_weights(model, read_checkpoint(checkpoint)["state_dict"], checkpoint)
    model.cfg = cfg  # where mmseg.apis.inference_model looks for the pipeline
    model.eval()
    return model
