"""MMEngine's view of `mmcrack.scoring`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from mmseg.registry import METRICS

from mmcrack.images import write_image
from mmcrack.scoring import ImageCounts, count_image, published_map, summarize
from mmcrack.scoring.outputs import flatten, format_scores, write_scores


@METRICS.register_module()
class CrackMetric(BaseMetric):
    """All the scores of docs/scoring.md, named `group/name`, such as `pooled/f1`, at the head's threshold.

    Args:
        output_dir: where to save each predicted mask, as 0 and 255.
        scores_dir: where to save the scores, a row for each image, and the precision-recall curve.
    """

    default_prefix = ""

    def __init__(self, output_dir: str | None = None, scores_dir: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.output_dir, self.scores_dir = output_dir, scores_dir

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            probability, logits = _probability_and_logits(sample)
            label = sample["gt_sem_seg"]["data"][0].cpu().numpy() == 1
            path, threshold = Path(sample["img_path"]), sample.get("threshold", 0.5)
            self.results.append(count_image(path.name, probability, label, threshold, published_map(logits)))
            if self.output_dir:
                write_image(Path(self.output_dir, path.stem + ".png"), probability > threshold)

    def compute_metrics(self, results: list[ImageCounts]) -> dict[str, float]:
        scores = summarize(results)
        print_log(f"Scores on {len(results)} images:\n{format_scores(scores)}", "current")
        if self.scores_dir:
            write_scores(results, Path(self.scores_dir))
        return flatten(scores)


def _probability_and_logits(sample: dict) -> tuple[np.ndarray, np.ndarray]:
    output = sample["seg_logits"]["data"].float().cpu()
    if len(output) == 2:  # a stock two-class head, whose logits reach us untouched
        logits = output[1] - output[0]
        return logits.sigmoid().numpy(), logits.numpy()
    if "raw_logits" in sample:
        return output[0].numpy(), sample["raw_logits"]["data"][0].float().cpu().numpy()
    if output.max() == 1:
        raise RuntimeError(
            "The probabilities have saturated, so the published protocol's logits cannot be recovered. "
            "Add one_channel=dict(type='OneChannelHook') to the config's default_hooks."
        )
    return output[0].numpy(), torch.logit(output[0].double()).numpy()
