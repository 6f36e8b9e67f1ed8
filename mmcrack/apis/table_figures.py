"""The two figures of `mmcrack table` that papers print: models side by side, and score against cost."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from mmengine.config import Config
from mmseg.registry import DATASETS

from mmcrack.files import atomic_path
from mmcrack.images import read_image, shrink
from mmcrack.labels import IGNORED, read_label, read_mask_pixels
from mmcrack.scoring.outputs import as_plot_text

_PICTURES, _PANEL_PX, _PANEL_INCHES = 5, 640, 2.4
_COLOURS = {"background": (0, 0, 0), "false": (255, 70, 70), "missed": (70, 160, 255), "found": (255, 255, 255)}
_COSTS = {"params": "parameters", "gmac": "GMAC at 512 x 512", "latency_ms": "latency (ms)"}


def plot_score_against_cost(rows: Sequence[dict], path: Path) -> None:
    """Plot each row's pooled F1, with its spread over seeds, against its parameters, arithmetic and latency."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    panels = figure.subplots(1, len(_COSTS), sharey=True)
    for axes, (cost, title) in zip(panels, _COSTS.items(), strict=True):
        for row in (row for row in rows if "pooled/f1" in row):
            name = as_plot_text(row["config"])
            axes.errorbar(row[cost], row["pooled/f1"], row["pooled/f1 std"], fmt="o", capsize=3, label=name)
        axes.set_xlabel(title)
        axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("pooled F1")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=120)


def plot_side_by_side(runs: Mapping[str, tuple[Config, Path]], path: Path) -> None:
    """Draw the same pictures for each run, given as its config and its folder of scores.

    The pictures are evenly spread from the easiest to the hardest, by their mean F1, so that none is hand-picked.
    Runs that were scored on other pictures than the first are left out.
    """
    first = next(iter(runs.values()))[0].test_dataloader.dataset
    folders = {
        name: folder for name, (cfg, folder) in runs.items() if _source(cfg.test_dataloader.dataset) == _source(first)
    }
    dataset = DATASETS.build(first)
    samples = {Path(info["img_path"]).name: info for info in map(dataset.get_data_info, range(len(dataset)))}
    names = _spread_by_difficulty(list(folders.values()))
    columns = ["picture", "label", *folders]
    figure = Figure(figsize=(_PANEL_INCHES * len(columns), 0.8 * _PANEL_INCHES * len(names) + 1), layout="constrained")
    grid = figure.subplots(len(names), len(columns), squeeze=False, subplot_kw=dict(xticks=[], yticks=[]))
    for row, name in zip(grid, names, strict=True):
        sample = samples.get(name) or samples[name.removeprefix("'")]  # the table guards names that look like formulas
        label = read_label(sample["seg_map_path"], sample.get("crack_value", 1))
        mask_name = Path(sample["img_path"]).stem + ".png"
        masks = [label == 1, *(read_mask_pixels(folder / "masks" / mask_name) > 0 for folder in folders.values())]
        for axes, panel in zip(row, [read_image(sample["img_path"]), *(_errors(m, label) for m in masks)], strict=True):
            axes.imshow(shrink(panel, _PANEL_PX))
        row[0].set_ylabel(as_plot_text(name), fontsize=8)
    for axes, title in zip(grid[0], columns, strict=True):
        axes.set_title(as_plot_text(title), fontsize=9)
    keys = [Patch(fc=np.divide(_COLOURS[kind], 255), ec="grey", label=kind) for kind in ("found", "false", "missed")]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=150)


def _source(dataset: Mapping) -> dict:
    """Return the part of a data set's config that says which pictures it holds."""
    return {key: value for key, value in dataset.items() if key != "pipeline" and value is not None}


def _spread_by_difficulty(folders: Sequence[Path]) -> list[str]:
    scores = defaultdict(list)
    for folder in folders:
        for row in csv.DictReader((folder / "per_image.csv").read_text("utf-8").splitlines()):
            scores[row["image"]].append(float(row["pooled/f1"]))
    ranked = sorted(scores, key=lambda name: -sum(scores[name]))
    return [ranked[place] for place in np.unique(np.linspace(0, len(ranked) - 1, _PICTURES).round().astype(int))]


def _errors(mask: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Colour each pixel by whether it is background, a false mark, a missed crack or a found one."""
    return np.array(list(_COLOURS.values()), np.uint8)[(mask & (label != IGNORED)) + 2 * (label == 1)]
