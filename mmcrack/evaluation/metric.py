"""The MMEngine metric that scores a run with `mmcrack.scoring`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from mmseg.registry import METRICS

from mmcrack.errors import InputError
from mmcrack.images import write_image
from mmcrack.labels import IGNORED
from mmcrack.models.logits import crack_logit, refuse_many_classes
from mmcrack.scoring import ImageCounts, count_image, published_map, summarize
from mmcrack.scoring.outputs import flatten, format_scores, write_scores


@METRICS.register_module()
class CrackMetric(BaseMetric):
    """Gives all the scores of docs/scoring.md, named `group/name`, such as `pooled/f1`, at the head's threshold.

    Args:
        output_dir: where to save each predicted mask, as 0 and 255.
        scores_dir: where to save the scores, a row for each image, and the precision-recall curve.
        probabilities_dir: where to save each map of probabilities, as 16-bit grey with 65,535 for 1.
        ignore_index: the label of pixels that count for nothing.
    """

    default_prefix = ""

    def __init__(
        self,
        output_dir: str | None = None,
        scores_dir: str | None = None,
        probabilities_dir: str | None = None,
        ignore_index: int = IGNORED,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.output_dir, self.scores_dir, self.probabilities_dir = output_dir, scores_dir, probabilities_dir
        self.ignore_index = ignore_index

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            probability, logits = _probability_and_logits(sample)
            label = sample["gt_sem_seg"]["data"][0].cpu().numpy()
            path, threshold, ignored = (
                Path(sample["img_path"]),
                sample.get("threshold", 0.5),
                label == self.ignore_index,
            )
            if label[~ignored].max(initial=0) > 1:
                raise InputError(f"The label of {path} has more classes than background and crack. Use IoUMetric.")
            published = published_map(np.where(ignored, 0, logits))
            self.results.append(count_image(path.name, probability, label == 1, threshold, published, ignored))
            if self.output_dir:
                write_image(Path(self.output_dir, path.stem + ".png"), probability > threshold)
            if self.probabilities_dir:
                levels = np.rint(probability * 65535).astype(np.uint16)
                write_image(Path(self.probabilities_dir, path.stem + ".png"), levels)

    def compute_metrics(self, results: list[ImageCounts]) -> dict[str, float]:
        scores = summarize(results)
        print_log(f"Scores on {len(results)} images:\n{format_scores(scores)}", "current")
        if self.scores_dir:
            write_scores(results, Path(self.scores_dir))
        return flatten(scores)


def _probability_and_logits(sample: dict) -> tuple[np.ndarray, np.ndarray]:
    """Return a prediction's (H, W) crack probabilities, and the logits that they came from."""
    output = sample["seg_logits"]["data"].float().cpu()
    refuse_many_classes(len(output), "CrackMetric", "Use IoUMetric.")
    probability = output[0] if len(output) == 1 else output.softmax(dim=0)[1]
    if "raw_logits" in sample:
        return probability.numpy(), sample["raw_logits"]["data"][0].float().cpu().numpy()
    if len(output) == 2:
        return probability.numpy(), crack_logit(output)[0].numpy()
    if output.max() == 1:
        raise RuntimeError(
            "The probabilities have saturated, so the published protocol's logits cannot be recovered. "
            "Add one_channel=dict(type='OneChannelHook') to the config's default_hooks."
        )
    return output[0].numpy(), torch.logit(output[0].double()).numpy()
