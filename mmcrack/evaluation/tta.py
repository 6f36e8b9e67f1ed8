"""Test-time augmentation for one output channel."""

import torch
from mmengine.model import BaseTTAModel
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample


@MODELS.register_module()
class CrackTTAModel(BaseTTAModel):
    """Averages the views' probabilities. The stock model would put them through a second sigmoid."""

    def merge_preds(self, data_samples_list: list[list[SegDataSample]]) -> list[SegDataSample]:
        return [self._merge(views) for views in data_samples_list]

    def _merge(self, views: list[SegDataSample]) -> SegDataSample:
        merged = views[0]
        for key in {"seg_logits", "raw_logits"} & set(merged.keys()):
            merged.set_field(PixelData(data=torch.stack([view.get(key).data for view in views]).mean(dim=0)), key)
        merged.pred_sem_seg = PixelData(data=(merged.seg_logits.data > merged.get("threshold", 0.5)).float())
        return merged
