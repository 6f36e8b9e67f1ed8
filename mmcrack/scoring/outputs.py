"""Scores as files and as text."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mmcrack.files import atomic_path, write_csv, write_text
from mmcrack.scoring.counts import THRESHOLDS, ImageCounts
from mmcrack.scoring.metrics import Scores, f1, precision, recall, summarize


def format_scores(scores: Scores) -> str:
    return "\n".join(
        f"{group:<11}" + "  ".join(f"{name} {value:.4f}" for name, value in values.items())
        for group, values in scores.items()
    )


def write_scores(images: Sequence[ImageCounts], folder: Path) -> None:
    """Write `scores.json`, `per_image.csv`, `pr_curve.csv` and `pr_curve.png`."""
    rows = [{"image": image.name, **flatten(summarize([image]))} for image in images]
    write_csv(folder / "per_image.csv", list(dict.fromkeys(key for row in rows for key in row)), rows)
    sweep = np.sum([image.sweep for image in images], axis=0)
    curve = {"threshold": THRESHOLDS, "precision": precision(sweep), "recall": recall(sweep), "f1": f1(sweep)}
    points = [dict(zip(curve, point, strict=True)) for point in zip(*curve.values(), strict=True)]
    write_csv(folder / "pr_curve.csv", list(curve), points)
    plot_precision_recall({"prediction": (curve["precision"], curve["recall"])}, folder / "pr_curve.png")
    write_text(folder / "scores.json", json.dumps(summarize(images), indent=2))


def flatten(scores: Scores) -> dict[str, float]:
    return {f"{group}/{name}": value for group, values in scores.items() for name, value in values.items()}


def as_plot_text(text: str) -> str:
    """Escape the dollar signs, between which Matplotlib would read a formula."""
    return text.replace("$", r"\$")


def plot_precision_recall(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    """Plot a curve for each name, given as its precisions and its recalls."""
    from matplotlib.figure import Figure  # half a second, which plain scoring need not pay

    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.subplots()
    for name, (precisions, recalls) in curves.items():
        marked = recalls > 0  # precision means nothing where nothing is marked
        axes.plot(recalls[marked], precisions[marked], label=as_plot_text(name))
    axes.set(xlabel="pooled recall", ylabel="pooled precision", xlim=(0, 1), ylim=(0, 1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=120)
