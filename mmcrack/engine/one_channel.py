"""Putting right what a stock `EncoderDecoder` gets wrong with our configs, above all with one output channel."""

import copy
from functools import partial

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import PixelData
from mmseg.models import EncoderDecoder, SegDataPreProcessor
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import HOOKS
from torch import Tensor, nn

from mmcrack.engine.run_checks import check_cracks_are_not_ignored, check_epochs_end
from mmcrack.models.decode_heads.base import CrackHead
from mmcrack.models.layers.sizing import pad_to_multiple
from mmcrack.models.logits import crack_logit
from mmcrack.models.losses.stock import adapt_losses, check_losses


@HOOKS.register_module()
class OneChannelHook(Hook):
    """Applies `adapt_segmentor` to the model, checks the run, and drops the meaningless `acc_seg` from the log."""

    priority = "HIGHEST"  # ahead of the hook that logs the outputs
    has_checked_validation = False

    def before_run(self, runner: Runner) -> None:
        adapt_segmentor(runner.model)

    def before_train(self, runner: Runner) -> None:
        for head in _ordinary_heads(runner.model):
            check_losses(head)
        check_epochs_end(runner.train_loop)
        check_cracks_are_not_ignored(runner.train_dataloader.dataset)

    def before_val(self, runner: Runner) -> None:
        if not self.has_checked_validation:
            self.has_checked_validation = True
            check_cracks_are_not_ignored(runner.val_dataloader.dataset)

    def before_test(self, runner: Runner) -> None:
        check_cracks_are_not_ignored(runner.test_dataloader.dataset)

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: dict, outputs: dict) -> None:
        for key in [key for key in outputs if key.endswith("acc_seg")]:
            del outputs[key]


def adapt_segmentor(model: nn.Module) -> None:
    """Change a model in place, so that it works with stock losses, sliding windows and a preprocessor's `size`.

    Its predictions then also carry the `raw_logits` and the `threshold`, which `CrackMetric` needs.
    """
    for head in _ordinary_heads(model):
        adapt_losses(head)
    for part in model.modules():
        if type(part) is SegDataPreProcessor:
            part.forward = partial(_pad_to_size_and_divisor, part)
        elif isinstance(part, EncoderDecoder):
            if part.out_channels <= 2:
                part.postprocess_result = partial(_postprocess_keeping_logits, part)
            if (part.test_cfg or {}).get("mode") == "slide":
                part.encode_decode = partial(_encode_decode_padded, part)


def size_divisor(preprocessor: SegDataPreProcessor) -> int:
    """Return the number whose multiples the network takes as height and width."""
    return preprocessor.size_divisor or (preprocessor.test_cfg or {}).get("size_divisor") or 1


def _ordinary_heads(model: nn.Module) -> list[BaseDecodeHead]:
    """Find the heads that call their losses in the usual way. Others, such as PIDNet's, are left alone."""
    heads, usual = [part for part in model.modules() if isinstance(part, BaseDecodeHead)], BaseDecodeHead.loss_by_feat
    return [head for head in heads if isinstance(head, CrackHead) or type(head).loss_by_feat is usual]


def _pad_to_size_and_divisor(preprocessor: SegDataPreProcessor, data: dict, training: bool = False) -> dict:
    """Pad to at least `size` and to a multiple of the divisor. The stock preprocessor refuses to do both."""
    if least := preprocessor.size if training else (preprocessor.test_cfg or {}).get("size"):
        sides = np.max([least, *(picture.shape[-2:] for picture in data["inputs"])], axis=0)
        size = (sides + -sides % size_divisor(preprocessor)).tolist()
        preprocessor = copy.copy(preprocessor)
        preprocessor.size, preprocessor.size_divisor, preprocessor.test_cfg = size, None, dict(size=size)
    return SegDataPreProcessor.forward(preprocessor, data, training)


def _postprocess_keeping_logits(model: EncoderDecoder, logits: Tensor, samples: list | None = None) -> list:
    """Post-process as the stock model does, and keep the crack logit and the threshold with each result."""
    # Given two channels, the stock code undoes padding, flips and resizing, and applies no sigmoid.
    samples = type(model).postprocess_result(model, logits.expand(-1, 2, -1, -1), samples)
    for sample in samples:
        raw = crack_logit(sample.seg_logits.data[: logits.shape[1]].float())
        sample.threshold = model.decode_head.threshold or 0.5
        sample.raw_logits = PixelData(data=raw)
        if logits.shape[1] == 1:
            sample.seg_logits = PixelData(data=raw.sigmoid())
        sample.pred_sem_seg = PixelData(data=(raw.sigmoid() > sample.threshold).long())
    return samples


def _encode_decode_padded(model: EncoderDecoder, window: Tensor, metas: list[dict]) -> Tensor:
    padded = pad_to_multiple(window, size_divisor(model.data_preprocessor))
    logits = type(model).encode_decode(model, padded, [meta | {"img_shape": padded.shape[2:]} for meta in metas])
    return logits[..., : window.shape[2], : window.shape[3]]
