"""Training and testing several configs with several seeds, into one table."""

import copy
import csv
import hashlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config

from mmcrack.apis.complexity import complexity
from mmcrack.apis.config import build_model, crack_metrics, datasets_of, load_config, set_data_root, set_layout
from mmcrack.apis.table_figures import plot_score_against_cost, plot_side_by_side
from mmcrack.apis.table_text import markdown_table
from mmcrack.datasets.layouts import find_pairs
from mmcrack.engine.checkpoints import final_checkpoint
from mmcrack.engine.device import usable_device
from mmcrack.errors import InputError
from mmcrack.files import write_csv, write_text
from mmcrack.scoring.outputs import flatten, plot_precision_recall


@dataclass(frozen=True)
class Plan:
    """What every row shares.

    Attributes:
        recipe: a config from which everything but the model is taken. By default each row keeps its own.
        data: a data set layout to use in place of the configs' own.
        steps: the training budget.
        split: the split that is scored.
    """

    out: Path
    seeds: Sequence[int] = (0, 1, 2)
    recipe: str | None = None
    data: str | None = None
    data_root: Path | None = None
    steps: int | None = None
    split: str = "test"
    amp: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)


def run_table(configs: Sequence[str], plan: Plan) -> list[dict]:
    """Write `table.md`, `table.csv` and three figures, and return the rows. Finished runs are reused."""
    if plan.data:
        find_pairs(plan.data, plan.data_root or Path("data", plan.data), plan.split)  # fail once, not in every row
    names = [Path(config).stem for config in configs]
    rows, curves, setups, first_runs = [], {}, set(), {}
    for config, name in zip(configs, names, strict=True):
        row: dict[str, Any] = dict(config=name if names.count(name) == 1 else config, seeds=0, problem="")
        try:
            cfg = _row_config(config, plan)
            finished, failed = _run_seeds(cfg, name, plan)
            row |= _summary(finished) | _cost(cfg) | dict(problem="; ".join(f"failed, see {log}" for log in failed))
            setups.add(_describe(cfg, plan))
            if finished:
                curves[row["config"]] = _mean_curve(finished)
                first_runs[row["config"]] = (cfg, finished[0])
        except Exception as error:  # a row is the user's own code, and must not end the table
            row["problem"] = f"{type(error).__name__}: {error}"
        rows.append(row)
    write_csv(plan.out / "table.csv", list(dict.fromkeys(key for row in rows for key in row)), rows)
    device = f"a CPU (threads: {torch.get_num_threads()})" if usable_device() == "cpu" else usable_device()
    write_text(plan.out / "table.md", markdown_table(rows, setups, plan.seeds, device))
    if curves:
        plot_precision_recall(curves, plan.out / "pr_curves.png")
        plot_score_against_cost(rows, plan.out / "score_vs_cost.png")
        plot_side_by_side(first_runs, plan.out / "side_by_side.png")
    return rows


def _row_config(config: str, plan: Plan) -> Config:
    """Load a row's config, with the plan's recipe, data set and budget applied."""
    cfg = load_config(config)
    if plan.recipe:
        own, cfg = cfg, load_config(plan.recipe)
        for key in ("model", "custom_imports", "load_from"):
            cfg[key] = own.get(key)  # not `update`, which would merge the recipe's model into the row's
        if "new_head" in own:
            cfg.new_head = own.new_head
    if plan.data:
        for dataset in datasets_of(cfg):
            set_layout(dataset, plan.data, None)
    if plan.data_root:
        set_data_root(cfg, plan.data_root)
    if plan.split == "val" and cfg.get("val_dataloader"):  # a split file belongs to its loader
        cfg.test_dataloader.dataset = cfg.val_dataloader.dataset
    if "layout" in cfg.test_dataloader.dataset:
        cfg.test_dataloader.dataset.split = plan.split
    if plan.steps:
        cfg.train_cfg.max_iters = plan.steps
    if plan.split == "val":  # the scored images must not also choose the checkpoint
        if cfg.train_dataloader.dataset.get("split") == "trainval":
            cfg.train_dataloader.dataset.split = "train"
        cfg.update(val_dataloader=None, val_cfg=None, val_evaluator=None)
    cfg.merge_from_dict(dict(plan.options))
    cfg.pop("work_dir")
    if not crack_metrics(cfg, "test_evaluator"):
        raise InputError("A table needs CrackMetric as the test_evaluator.")
    return cfg


def _run_seeds(cfg: Config, name: str, plan: Plan) -> tuple[list[Path], list[Path]]:
    """Train and test each seed. Returns the score folders of the runs that finished, and the logs of the rest."""
    # The settings are in the folder's name, so that a changed budget never reuses an old result.
    settings = hashlib.sha256(repr((cfg.to_dict(), plan.amp)).encode()).hexdigest()[:8]
    finished, failed = [], []
    for seed in plan.seeds:
        folder = plan.out / f"{name}-{settings}" / f"seed{seed}"
        if not all((folder / "test" / part).exists() for part in ("scores.json", "masks")):
            print(f"{name}, seed {seed}: see {folder / 'run.log'}", file=sys.stderr)
            seeded = copy.deepcopy(cfg)
            seeded.randomness = dict(cfg.get("randomness", {}), seed=seed)
            write_text(folder.parent / f"seed{seed}.py", seeded.pretty_text)
            if not (
                _call(folder, "train", "--resume", *["--amp"] * plan.amp)
                and _call(folder, "test", str(final_checkpoint(folder)), "--out", str(folder / "test" / "masks"))
            ):
                failed.append(folder / "run.log")
                continue
        finished.append(folder / "test")
    return finished, failed


def _call(folder: Path, command: str, *arguments: str) -> bool:
    """Run a command in a process of its own, so that a crash costs only one run. Returns whether it succeeded."""
    folder.mkdir(exist_ok=True)
    call = [sys.executable, "-m", "mmcrack", command, f"{folder}.py", *arguments, "--work-dir", str(folder)]
    with (folder / "run.log").open("ab") as log:
        return subprocess.run(call, stdout=log, stderr=log, check=False).returncode == 0


def _summary(folders: Sequence[Path]) -> dict[str, Any]:
    """Return the mean and the standard deviation of each score over the seeds."""
    runs = [flatten(json.loads((folder / "scores.json").read_text())) for folder in folders]
    row: dict[str, Any] = dict(seeds=len(runs))
    for key in runs[0] if runs else ():
        values = [run[key] for run in runs]
        row |= {
            key: statistics.mean(values),
            f"{key} std": statistics.stdev(values) if len(runs) > 1 else None,
        }
    return row


def _mean_curve(folders: Sequence[Path]) -> tuple[np.ndarray, np.ndarray]:
    """Average the seeds' precision at each recall, since one threshold means different things to different seeds."""
    recalls, precisions = np.linspace(0, 1, 201), []
    for folder in folders:
        table = csv.DictReader((folder / "pr_curve.csv").read_text().splitlines())
        points = sorted((float(point["recall"]), float(point["precision"])) for point in table)
        recall, precision = np.array([point for point in points if point[0] > 0] or [(np.inf, 0)]).T
        precisions.append(np.interp(recalls, recall, precision, left=np.nan, right=np.nan))
    return np.mean(precisions, axis=0), recalls


def _cost(cfg: Config) -> dict[str, float]:
    """Count a model's parameters and multiply-adds, and time its forward pass."""
    total, model = complexity(cfg)[""], build_model(cfg).to(usable_device())
    picture, seconds = torch.zeros(1, 3, 512, 512, device=usable_device()), []
    with torch.no_grad():
        for _ in range(3):
            start = time.perf_counter()
            model(picture).cpu()  # the copy waits for a GPU to finish
            seconds.append(time.perf_counter() - start)
    return dict(params=total.params, gmac=total.macs / 1e9, latency_ms=1000 * min(seconds))


def _describe(cfg: Config, plan: Plan) -> str:
    steps, epochs = cfg.train_cfg.get("max_iters"), cfg.train_cfg.get("epochs") or cfg.train_cfg.get("max_epochs")
    length = f"{steps:,} steps" if steps else f"{epochs} epochs"
    recipe = f"the recipe of `{Path(plan.recipe).stem}`" if plan.recipe else "each config's own recipe"
    dataset = cfg.test_dataloader.dataset
    kind = dataset.get("layout", dataset.type)
    data = f"`{Path(dataset.data_root).name}`, laid out as {kind}" if dataset.get("data_root") else kind
    return f"{data}, {plan.split} split, after {length} of {recipe}."
