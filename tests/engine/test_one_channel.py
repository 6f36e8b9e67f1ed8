"""The traps of a stock EncoderDecoder with one output channel."""

import numpy as np
import pytest
import torch
from mmseg.apis import inference_model
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from mmcrack.apis.config import build_model, load_config
from mmcrack.evaluation.metric import CrackMetric
from mmcrack.evaluation.tta import CrackTTAModel


def built(name, **options):
    return build_model(load_config(name, options))


def processed(model, logits):
    sample = SegDataSample(metainfo=dict(ori_shape=logits.shape[2:], img_path="x.jpg"))
    return model.postprocess_result(logits, [sample])[0]


def test_the_published_protocol_gets_logits_that_a_sigmoid_would_saturate():
    logits = torch.tensor([[[[-50.0, 20.0, 80.0, 80.0]]]])
    label = dict(gt_sem_seg=dict(data=torch.tensor([[[0, 0, 1, 1]]])))
    metric = CrackMetric()
    metric.process({}, [processed(built("edge_finetune"), logits).to_dict() | label])
    scores = metric.evaluate(1)
    assert (scores["published/ods"], scores["pooled/ods"]) == (1, 0.8)
    with pytest.raises(RuntimeError, match="OneChannelHook"):
        metric.process({}, [processed(MODELS.build(load_config("edge_finetune").model), logits).to_dict() | label])


def test_the_mask_is_cut_at_one_half():
    sample = processed(built("edge_finetune"), torch.tensor([[[[0.4, 0.6]]]]).logit())
    assert sample.pred_sem_seg.data.tolist() == [[[0, 1]]]


def test_augmented_views_go_through_one_sigmoid():
    model = built("edge_finetune")
    views = [processed(model, torch.tensor([[[view]]]).logit()) for view in ([0.1, 0.9], [0.3, 0.7])]
    [merged] = CrackTTAModel(model).merge_preds([views])
    assert merged.seg_logits.data.flatten().tolist() == pytest.approx([0.2, 0.8])
    assert merged.pred_sem_seg.data.tolist() == [[[0, 1]]]


def test_sliding_windows_are_padded_to_the_size_divisor():
    model = built("edge_finetune", **{"model.test_cfg": dict(mode="slide", crop_size=(50, 50), stride=(30, 30))})
    assert inference_model(model, np.zeros((70, 45, 3), np.uint8)).pred_sem_seg.shape == (70, 45)
