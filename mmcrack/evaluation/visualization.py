"""Pictures of a test run."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS
from mmseg.structures import SegDataSample

from mmcrack.images import read_image, write_image

_PANELS = (("label", "gt_sem_seg", (0, 220, 90)), ("prediction", "pred_sem_seg", (255, 40, 40)))


@HOOKS.register_module()
class SideBySideHook(Hook):
    """Saves, or shows in a window, each test photograph beside its label and its prediction."""

    def __init__(self, out_dir: str | None = None, show: bool = False, wait_time: float = 2) -> None:
        self.out_dir, self.show, self.wait_time = out_dir, show, wait_time

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Sequence[SegDataSample]
    ) -> None:
        dataset_palette = runner.test_dataloader.dataset.metainfo.get("palette", [])
        for sample in outputs:
            photo, name = read_image(sample.img_path), Path(sample.img_path).stem
            panels = [_captioned(photo, "photograph")]
            for caption, key, colour in _PANELS:
                classes = sample.get(key).data[0].long().cpu().numpy()
                palette = np.array(dataset_palette if len(dataset_palette) > 2 else [colour, colour])
                marked, colours = (classes > 0) & (classes < len(palette)), palette[classes % len(palette)]
                panels.append(_captioned(np.where(marked[..., None], 0.4 * photo + 0.6 * colours, photo), caption))
            if self.out_dir:
                write_image(Path(self.out_dir, name + ".png"), np.hstack(panels))
            if self.show:
                runner.visualizer.show(np.hstack(panels), win_name=name, wait_time=self.wait_time)


def _captioned(picture: np.ndarray, caption: str) -> np.ndarray:
    panel = np.pad(picture.astype(np.uint8), ((24, 2), (2, 2), (0, 0)), constant_values=255)
    return cv2.putText(panel, caption, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
