import copy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmengine.registry import init_default_scope
from torch import nn

import mmcrack.register  # noqa: F401
from mmcrack.engine.cpu_convolutions import speed_up_convolutions
from mmcrack.engine.muon import ConvMuon, orthogonalize
from mmcrack.models.backbones.sfe import SFE
from mmcrack.models.decode_heads.cshf import CSHFHead
from mmcrack.models.layers.amcm import AMCM, grid_average
from mmcrack.models.layers.dysample import DySample
from mmcrack.models.layers.sciu import SCIU
from mmcrack.models.layers.token_mixers import SnakeScan
from mmcrack.models.losses.bce_dice import BCEDiceLoss
from mmcrack.ops import dy_wkv_reference


class FusedLevels(CSHFHead):
    def __init__(self):
        super().__init__(channels=12)
        del self.embed, self.narrow, self.conv_seg

    def forward(self, x):
        return self.fuse(x.chunk(4, dim=1))


@pytest.mark.parametrize(
    "make",
    [lambda: AMCM(48), lambda: SCIU(48, 0, 1, 0, None, dict(type="GBST"), dict(type="DSCD")), FusedLevels],
    ids=["AMCM", "SCIU", "CSHF"],
)
@pytest.mark.parametrize("sped_up", [False, True])
def test_bfloat16_gradients_match_float32(make, sped_up):
    torch.manual_seed(0)
    init_default_scope("mmseg")
    full, upstream = make(), torch.randn(2, 48, 20, 20)
    mixed, x = copy.deepcopy(full), torch.randn(2, 48, 20, 20).contiguous(memory_format=torch.channels_last)
    full(x).backward(upstream)
    if sped_up:
        speed_up_convolutions(mixed)
    with torch.autocast("cpu", torch.bfloat16):
        y = mixed(x).float()
    y.backward(upstream)
    for (name, expected), actual in zip(full.named_parameters(), mixed.parameters(), strict=True):
        if expected.ndim == 4:
            assert (actual.grad - expected.grad).norm() < 0.1 * expected.grad.norm(), name


@given(st.integers(1, 23), st.integers(1, 23))
def test_grid_average_is_adaptive_pooling(height, width):
    x = torch.randn(2, 3, height, width)
    torch.testing.assert_close(grid_average(x, 5), F.adaptive_avg_pool2d(x, 5))


@pytest.mark.parametrize("scale", [2, 4, 8])
def test_dysample_without_offsets_is_bilinear(scale):
    layer, x = DySample(8, scale), torch.randn(2, 8, 5, 7)
    nn.init.zeros_(layer.offset.weight)
    torch.testing.assert_close(layer(x), F.interpolate(x, scale_factor=scale, mode="bilinear"), atol=1e-5, rtol=0)


def test_dysample_moves_a_quarter_of_its_offset_in_input_pixels():
    layer, ramp = DySample(4, 2), torch.arange(9.0).expand(1, 4, 5, 9)
    nn.init.zeros_(layer.offset.weight)
    still = layer(ramp)
    nn.init.ones_(layer.offset.bias)
    torch.testing.assert_close((layer(ramp) - still)[..., 2:-2], torch.full((1, 4, 10, 14), 0.25))


def test_cshf_fuses_as_its_equations_say():
    head, levels = CSHFHead(), list(torch.randn(4, 2, 8, 5, 6))
    marked = [level + vector for level, vector in zip(levels, head.level_vectors, strict=True)]
    weights = head.weigh(torch.cat(marked, 1)).softmax(1)
    blend = sum(weights[:, [index]] * level for index, level in enumerate(marked))
    torch.testing.assert_close(
        head.fuse(levels), head.norm(head.expand(blend) * torch.cat(levels, 1)), atol=1e-4, rtol=0
    )


def test_the_position_table_is_resized_bicubically():
    backbone = SFE(channels=32, depth=2)
    expected = F.interpolate(backbone.position_table, (11, 4), mode="bicubic")
    torch.testing.assert_close(backbone._positions(11, 4), expected)


def test_a_snake_scan_attends_along_its_order():
    (w, k, v), u, order = torch.randn(3, 1, 2, 2, 3), torch.randn(2), [0, 3, 4, 1, 2, 5]
    w_, k_, v_ = (x.flatten(2)[..., order] for x in (w, k, v))
    actual = SnakeScan(2, ["columns"]).attend(w, u, k, v).flatten(2)[..., order]
    torch.testing.assert_close(actual, dy_wkv_reference(w_, u, k_, v_))


@pytest.mark.parametrize("size", [(1, 1), (17, 23), (40, 9)])
def test_scrwkv_takes_any_size(size):
    assert CSHFHead()(SFE(channels=64, depth=2)(torch.randn(1, 3, *size))).shape == (1, 1, *size)


def test_the_loss_is_its_definition():
    logits, label = torch.randn(2, 1, 6, 7), torch.randint(2, (2, 6, 7))
    p = logits[:, 0].sigmoid()
    dice = torch.stack([(2 * (a * b).sum() + 1) / (a.sum() + b.sum() + 1) for a, b in zip(p, label, strict=True)])
    expected = 0.25 * F.binary_cross_entropy(p, label.float()) + 0.75 * (1 - dice.mean())
    torch.testing.assert_close(BCEDiceLoss()(logits, label), expected)


def test_the_dice_target_is_not_inverted():
    label, dice = torch.eye(8).long()[None], BCEDiceLoss(bce_weight=0, dice_weight=1)
    right = (label[:, None] - 0.5) * 40
    assert dice(right, label) < 0.01 and dice(-right, label) > 0.9


def test_ignored_pixels_count_for_nothing():
    logits, label = torch.randn(1, 1, 4, 8), torch.randint(2, (1, 4, 8))
    label[..., 5:] = 255
    torch.testing.assert_close(BCEDiceLoss()(logits, label), BCEDiceLoss()(logits[..., :5], label[..., :5]))


def test_a_batch_that_is_all_ignored_has_no_loss_and_no_gradient():
    logits = torch.randn(2, 1, 4, 4, requires_grad=True)
    loss = BCEDiceLoss()(logits, torch.full((2, 4, 4), 255))
    loss.backward()
    assert loss == 0 and not logits.grad.any()


@pytest.mark.parametrize("shape", [(16, 64), (40, 8)])
def test_muon_evens_out_the_singular_values(shape):
    values = torch.linalg.svdvals(orthogonalize(torch.randn(shape) * torch.linspace(1, 9, shape[1])))
    assert values.min() > 0.6 and values.max() < 1.25


def test_muon_steps_matrices_along_their_polar_factor_and_leaves_the_rest_to_adamw():
    layer = nn.Linear(64, 16)
    twin, start = copy.deepcopy(layer), layer.weight.detach().clone()
    layer.weight.grad, layer.bias.grad = torch.randn(16, 64) * torch.linspace(1, 9, 16)[:, None], torch.randn(16)
    twin.bias.grad = layer.bias.grad.clone()
    ConvMuon(layer.parameters(), lr=0.01, weight_decay=0).step()
    torch.optim.AdamW([twin.bias], lr=0.01, weight_decay=0).step()
    u, _, v = torch.linalg.svd(layer.weight.grad, full_matrices=False)
    assert F.cosine_similarity((start - layer.weight).flatten(), (u @ v).flatten(), dim=0) > 0.97
    assert torch.equal(layer.bias, twin.bias)
