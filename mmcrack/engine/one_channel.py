"""What a stock `EncoderDecoder` gets wrong with one output channel, put right for the length of a run."""

from functools import partial

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import PixelData
from mmseg.models import EncoderDecoder
from mmseg.registry import HOOKS
from torch import Tensor

from mmcrack.models.layers.sizing import pad_to_multiple


@HOOKS.register_module()
class OneChannelHook(Hook):
    """Hands on `raw_logits` and the `threshold`, pads sliding windows, and drops the meaningless `acc_seg`."""

    priority = "HIGHEST"  # ahead of the hook that logs the outputs

    def before_run(self, runner: Runner) -> None:
        for model in runner.model.modules():
            if isinstance(model, EncoderDecoder) and model.out_channels == 1:
                model.postprocess_result = partial(_postprocess_keeping_logits, model)
                if (model.test_cfg or {}).get("mode") == "slide":
                    model.encode_decode = partial(_encode_decode_padded, model)

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: dict, outputs: dict) -> None:
        for key in [key for key in outputs if key.endswith("acc_seg")]:
            del outputs[key]


def _postprocess_keeping_logits(model: EncoderDecoder, logits: Tensor, samples: list | None = None) -> list:
    # Given two channels, the stock code undoes padding, flips and resizing, and applies no sigmoid.
    samples = type(model).postprocess_result(model, logits.expand(-1, 2, -1, -1), samples)
    for sample in samples:
        raw = sample.seg_logits.data[:1].float()
        sample.threshold = model.decode_head.threshold
        sample.raw_logits = PixelData(data=raw)
        sample.seg_logits = PixelData(data=raw.sigmoid())
        sample.pred_sem_seg = PixelData(data=(sample.seg_logits.data > sample.threshold).float())
    return samples


def _encode_decode_padded(model: EncoderDecoder, window: Tensor, metas: list[dict]) -> Tensor:
    padded = pad_to_multiple(window, model.data_preprocessor.size_divisor or 1)
    logits = type(model).encode_decode(model, padded, [meta | {"img_shape": padded.shape[2:]} for meta in metas])
    return logits[..., : window.shape[2], : window.shape[3]]
