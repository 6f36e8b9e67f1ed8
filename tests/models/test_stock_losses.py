"""Every loss of MMSegmentation learns cracks, or is refused."""

import pytest
import torch
from mmengine.structures import PixelData
from mmseg.models import losses
from mmseg.models.decode_heads import FCNHead
from mmseg.structures import SegDataSample

from mmcrack.apis.config import build_model, load_config
from mmcrack.errors import InputError
from mmcrack.models.logits import crack_logit
from mmcrack.models.losses.stock import adapt_losses, check_losses

pytestmark = pytest.mark.filterwarnings("ignore")

LEARN = [dict(type=name) for name in ("BCEDiceLoss", "CrossEntropyLoss", "DiceLoss", "FocalLoss", "TverskyLoss")]
LEARN += [dict(type="CrossEntropyLoss", use_sigmoid=True), dict(type="CrossEntropyLoss", class_weight=[1.0, 3.0])]
LEARN += [dict(type="DiceLoss", use_sigmoid=False), dict(type="LovaszLoss", reduction="none")]
LEARN += [dict(type="HuasdorffDisstanceLoss")]
REFUSED = ["BoundaryLoss", "OhemCrossEntropy", "SiLogLoss"]


def head_with(loss, channels, **options):
    head = FCNHead(0, in_channels=2, channels=2, num_classes=2, out_channels=channels, loss_decode=loss, **options)
    adapt_losses(head)
    check_losses(head)
    return head


def learnt_logit(head):
    """Train free logits against a label that has a crack, background and ignored rows."""
    label = torch.zeros(1, 12, 12, dtype=torch.long)
    label[:, 4:6], label[:, 10:] = 1, 255
    logits = torch.zeros(1, head.out_channels, 12, 12, requires_grad=True)
    optimizer, samples = torch.optim.Adam([logits], 0.3), [SegDataSample(gt_sem_seg=PixelData(data=label))]
    for _ in range(12):
        optimizer.zero_grad()
        sum(value for name, value in head.loss_by_feat(logits, samples).items() if "loss" in name).backward()
        optimizer.step()
    return crack_logit(logits)[0, 0].detach(), label[0]


def test_no_stock_loss_is_left_out():
    stock = {name for name in losses.__all__ if name[0].isupper()} - {"Accuracy"}
    assert stock == {loss["type"] for loss in LEARN[1:]} | set(REFUSED)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("loss", LEARN, ids=str)
def test_it_learns_the_crack_and_not_its_inverse(loss, channels):
    logit, label = learnt_logit(head_with(loss, channels))
    assert (logit[label == 1] > 0).all() and (logit[label == 0] <= 0).all()
    if channels == 1 and "Huas" not in loss["type"]:  # which takes ignored pixels for background
        assert not logit[label == 255].any()


@pytest.mark.parametrize("name", REFUSED)
def test_a_loss_for_another_kind_of_head_is_refused(name):
    with pytest.raises(InputError, match=name):
        head_with(dict(type=name), 1)


@pytest.mark.parametrize("thresh", [None, 0.7])
@pytest.mark.parametrize("loss", [LEARN[0], LEARN[1], LEARN[5]], ids=str)
def test_the_ohem_sampler_picks_the_pixels_that_are_wrong(loss, thresh):
    head = head_with(loss, 1, sampler=dict(type="OHEMPixelSampler", thresh=thresh, min_kept=2))
    weight = head.sampler.sample(torch.tensor([[[[5.0, -5, 5, -5]]]]), torch.tensor([[[[1, 1, 0, 0]]]]))
    assert weight.flatten().tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("name", ["scrwkv_4l_tut", "edge_finetune-open", "transmf_bn_short_deepcrack", "hed_deepcrack"])
def test_each_of_our_heads_works_with_two_channels_and_a_sampler(name):
    options = {"out_channels": 2, "sampler": dict(type="OHEMPixelSampler", thresh=0.7, min_kept=9)}
    model = build_model(load_config(name, {f"model.decode_head.{key}": value for key, value in options.items()}))
    picture, label = torch.randn(1, 3, 64, 64), PixelData(data=torch.randint(2, (1, 64, 64)))
    assert model(picture).shape[1] == 2
    assert model.parse_losses(model(picture, [SegDataSample(gt_sem_seg=label)], "loss"))[0] > 0
