"""Test-time augmentation, for any number of output channels."""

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
        merged, has_one_channel = views[0], len(views[0].seg_logits.data) == 1
        outputs = torch.stack([view.seg_logits.data.float() for view in views])
        mean = (outputs if has_one_channel else outputs.softmax(dim=1)).mean(dim=0)
        if "raw_logits" in merged:
            merged.raw_logits = PixelData(data=torch.stack([view.raw_logits.data for view in views]).mean(dim=0))
        merged.seg_logits = PixelData(data=mean if has_one_channel else mean.clamp(min=1e-30).log())
        classes = mean.argmax(dim=0, keepdim=True) if len(mean) > 2 else mean[-1:] > merged.get("threshold", 0.5)
        merged.pred_sem_seg = PixelData(data=classes.long())
        return merged
