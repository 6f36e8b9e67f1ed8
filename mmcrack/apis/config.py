"""From a config's name to a config, and from a config to a model."""

import copy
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
    if "" not in sys.path:
        sys.path.append("")  # for custom_imports, as under `python -m`, but never ahead of an installed package
    try:
        cfg = Config.fromfile(path)
        cfg.merge_from_dict(dict(options or {}))
    except Exception as error:  # a config is a program, and can fail as any program can
        raise InputError(f"The config {path} cannot be loaded: {type(error).__name__}: {error}") from error
    if "model" not in cfg:
        raise InputError(f"The config {path} has no model.")
    # A prepared data set's config goes by its folder: that may have moved, and they are all called config.py.
    folder = path.resolve().parent
    cfg.setdefault("work_dir", str(Path("work_dirs", folder.name if is_prepared(folder) else path.stem)))
    if data_root is None and is_prepared(folder):
        data_root = folder
    if data_root is not None:
        for dataset in datasets_of(cfg):
            dataset.data_root = str(data_root)
    return cfg


def datasets_of(cfg: Config) -> Iterator[Any]:
    for key in ("train_dataloader", "val_dataloader", "test_dataloader"):
        if cfg.get(key):
            yield cfg[key].dataset


def without_download(model: dict) -> dict:
    """A copy of a model's config that fetches no ImageNet weights, which only the start of training needs."""
    model = copy.deepcopy(model)
    if model.get("backbone", {}).get("pretrained") is True:
        model["backbone"]["pretrained"] = False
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
