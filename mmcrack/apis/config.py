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

from mmcrack.datasets.dataset import CrackDataset
from mmcrack.datasets.layouts import is_prepared
from mmcrack.engine.checkpoints import load_weights, read_checkpoint
from mmcrack.engine.memory import reuse_freed_memory
from mmcrack.engine.one_channel import adapt_segmentor
from mmcrack.errors import InputError
from mmcrack.models.logits import refuse_many_classes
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
        set_data_root(cfg, Path(data_root))
    return cfg


def set_data_root(cfg: Config, data_root: Path) -> None:
    """Point every data set of a config at a folder. For a mix of sets, that is the folder that holds them all."""
    is_mix = any("sources" in dataset for dataset in datasets_of(cfg))
    for dataset in datasets_of(cfg):
        dataset.data_root = str(data_root / dataset.get("layout", "") if is_mix else data_root)


def set_layout(dataset: Any, layout: str, data_root: Path | None) -> None:
    """Make a data set's config read another set, with that set's own splits."""
    if "layout" not in dataset:
        raise InputError(f"--data cannot replace a {dataset.type}. Use a config, or a --recipe, with a CrackDataset.")
    if layout != dataset.layout:
        for key in ("split_file", "ann_file", "crack_value"):
            dataset.pop(key, None)
    dataset.update(layout=layout, data_root=data_root and str(data_root))


def crack_metrics(cfg: Config, key: str) -> list[Any]:
    """Return the configs of the `CrackMetric`s in an evaluator. They are refused for a head with many classes."""
    found = [metric for metric in metrics_of(cfg, key) if metric.type == "CrackMetric"]
    if found and isinstance(head := cfg.model.get("decode_head"), dict):
        refuse_many_classes(head.get("num_classes", 2), "CrackMetric", f"Set {key} to IoUMetric.")
    return found


def metrics_of(cfg: Config, key: str) -> list[Any]:
    """Return the configs of an evaluator's metrics as a list, whether it has none, one or several."""
    evaluator = cfg.get(key) or []
    evaluator = evaluator.get("metrics", evaluator) if isinstance(evaluator, dict) else evaluator
    return [evaluator] if isinstance(evaluator, dict) else list(evaluator)


def _first_cause(error: BaseException) -> str:
    """Describe why a config failed. MMEngine hides a failed import behind advice about PYTHONPATH."""
    while isinstance(error, ImportError) and isinstance(error.__context__, ImportError):
        error = error.__context__
    if isinstance(error, FileNotFoundError):
        return f'{error}. To inherit from a shipped config, write _base_ = "mmcrack::NAME.py".'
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
    """Yield the config of each data set, from inside any wrapper such as `RepeatDataset`."""
    pending = [cfg[f"{part}_dataloader"].dataset for part in ("train", "val", "test") if cfg.get(f"{part}_dataloader")]
    for dataset in pending:
        inner = [dataset.dataset] if "dataset" in dataset else dataset.get("datasets", [])
        pending += inner
        if not inner:
            yield dataset


def without_download(model: dict) -> dict:
    """Copy a model's config so that it fetches no pretrained weights, which only the start of training needs."""
    model = copy.deepcopy(model)
    backbone = model.get("backbone", {})
    for part in (backbone, backbone.get("context") or {}):
        if part.get("pretrained") is True:
            part["pretrained"] = False
    return model


def build_model(cfg: Config, checkpoint: str | Path | None = None) -> EncoderDecoder:
    """Build the config's model on the CPU, in evaluation mode. A checkpoint must match it exactly."""
    init_default_scope("mmseg")
    reuse_freed_memory()
    model = revert_sync_batchnorm(MODELS.build(without_download(cfg.model)))
    if checkpoint is not None:
        contents = read_checkpoint(checkpoint)
        load_weights(model, contents["state_dict"], checkpoint)
        model.dataset_meta = contents["meta"].get("dataset_meta", CrackDataset.METAINFO)
    adapt_segmentor(model)
    model.cfg = cfg  # where mmseg.apis.inference_model looks for the pipeline
    model.eval()
    return model
