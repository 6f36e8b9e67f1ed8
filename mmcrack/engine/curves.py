"""Loss and metric curves."""

import json
from pathlib import Path

from matplotlib.figure import Figure
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from mmcrack.files import atomic_path

_PANELS = {
    "training": ["loss"],
    "validation": ["pooled/f1", "pooled/precision", "pooled/recall", "centerline/cl_iou", "mIoU"],
}


@HOOKS.register_module()
class CurvesHook(Hook):
    """Redraws `curves.png` after each validation, from the logs of every start of the run."""

    priority = "LOWEST"  # after the logger has written

    def after_val_epoch(self, runner: Runner, metrics: dict | None = None) -> None:
        self.after_train(runner)

    @master_only
    def after_train(self, runner: Runner) -> None:
        work_dir = Path(runner.work_dir)
        records = [
            json.loads(line)
            for log in sorted(work_dir.glob("*/vis_data/scalars.json"))
            for line in log.read_text().split("\n")[:-1]  # the last is empty, or was cut off by a kill
        ]
        figure = Figure(figsize=(10, 4), layout="constrained")
        for axes, (title, keys) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
            for key in keys:
                points = {record["step"]: record[key] for record in records if key in record}
                if points:
                    axes.plot(sorted(points), [points[step] for step in sorted(points)], ".-", label=key)
            axes.set(title=title, xlabel="step")
            axes.grid(alpha=0.3)
            if axes.lines:
                axes.legend()
        with atomic_path(work_dir / "curves.png") as partial:
            figure.savefig(partial, dpi=100)
