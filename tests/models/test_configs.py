"""What every shipped config must do."""

import functools
import json
import re

import pytest
import torch
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample

from mmcrack.apis.complexity import complexity
from mmcrack.apis.config import build_model, load_config, without_download
from mmcrack.shipped import shipped_configs

CONFIGS, SIZE = shipped_configs(), (43, 70)


def batch():
    generator = torch.Generator().manual_seed(0)
    sample = SegDataSample(metainfo=dict(ori_shape=SIZE, img_shape=SIZE))
    sample.gt_sem_seg = PixelData(data=(torch.rand(1, *SIZE, generator=generator) < 0.1).long())
    return dict(inputs=[torch.randint(256, (3, *SIZE), generator=generator, dtype=torch.uint8)], data_samples=[sample])


@functools.cache
def exercise(name):
    cfg = load_config(name)
    torch.manual_seed(0)
    model = build_model(cfg)
    model.train()
    optimizer, reached = torch.optim.SGD(model.parameters(), 1e-3), set()
    names = {name for name, weight in model.named_parameters() if weight.requires_grad}
    for _ in range(4):  # drop-path may skip a block in any one step
        loss, _ = model.parse_losses(model(**model.data_preprocessor(batch(), True), mode="loss"))
        loss.backward()
        reached |= {name for name, weight in model.named_parameters() if weight.grad is not None and weight.grad.any()}
        optimizer.step()
        optimizer.zero_grad()
        if reached == names:
            break
    model.eval()
    with torch.no_grad():
        first, second = (model.test_step(batch())[0].seg_logits.data for _ in range(2))
    return dict(
        loss=loss.item(),
        idle=names - reached,
        first=first,
        second=second,
        channels=cfg.model.decode_head.out_channels,
        threshold=model.decode_head.threshold,
    )


@pytest.mark.parametrize("name", CONFIGS)
def test_it_builds_trains_and_predicts(name):
    run = exercise(name)
    assert 0 < run["loss"] < 100
    # A bias that a normalisation or a softmax cancels has a gradient that may round to exactly 0.
    assert not {key for key in run["idle"] if not key.endswith("bias")}
    assert run["first"].shape == (run["channels"], *SIZE) and run["first"].std() > 0
    assert torch.equal(run["first"], run["second"])
    assert run["threshold"] == 0.5 or run["channels"] > 2, "the stock threshold is 0.3"


def test_no_two_models_that_are_configured_differently_do_the_same():
    """An ablation that sets an option which nothing reads would pass for a result."""
    models = {json.dumps(without_download(load_config(name).model.to_dict()), sort_keys=True): name for name in CONFIGS}
    behaviours = {(run["loss"], run["first"].sum().item()): name for name in models.values() if (run := exercise(name))}
    assert set(behaviours.values()) == set(models.values())


@pytest.mark.parametrize("name", CONFIGS)
def test_it_has_a_row_in_its_readme(name):
    assert f"`{name}`" in (CONFIGS[name].parent / "README.md").read_text("utf-8")


def test_scrwkv_has_the_counts_of_the_papers_network(cli):
    status, out, _ = cli("flops", "scrwkv_4l_tut", "--json")
    counts = json.loads(out)
    assert status == 0 and counts["params"] == 1_247_013 and counts["macs"] == pytest.approx(22.7e9, rel=0.005)
    for part, (params, gmac) in {
        "backbone.patch_embedding": (149_312, 6.52),
        "backbone.modulator": (333_232, 4.31),
        "backbone.blocks.0": (175_248, 2.73),
        "backbone.blocks.3": (174_736, 2.73),
        "backbone.taps": (43_856, 0.68),
        "decode_head": (8_613, 0.24),
    }.items():
        assert counts["modules"][part] == dict(params=params, macs=pytest.approx(gmac * 1e9, abs=0.03e9))


def test_transmf_has_its_counts():
    costs = complexity(load_config("transmf_deepcrack"))
    assert [costs[part].params for part in ("backbone", "neck", "decode_head")] == [5_360_992, 5_948_832, 112_457]
    assert costs[""].macs == pytest.approx(64.9e9, rel=0.002)


@pytest.mark.parametrize(
    ("name", "millions", "gmac"),
    [
        ("4l_no-amcm", 0.77, 16.87),
        ("4l_head-unet", 1.33, 24.07),
        ("4l_head-ham", 1.22, 23.14),
        ("4l_patch32", 5.35, 7.02),
    ],
)
def test_variants_are_within_5_per_cent_of_the_papers_counts(name, millions, gmac):
    cost = complexity(load_config(f"scrwkv_{name}_tut"))[""]
    assert (cost.params, cost.macs) == pytest.approx((millions * 1e6, gmac * 1e9), rel=0.05)


def test_attention_is_counted_though_pytorch_would_fuse_it():
    cfg = load_config("segformer-b0_deepcrack")
    small, large = (complexity(cfg, (side, side))["backbone"].macs for side in (256, 512))
    assert large > 4.5 * small, "only attention grows faster than the area"


def test_transmf_supervises_three_levels_and_the_fused_map():
    model = build_model(load_config("transmf_deepcrack"))
    losses = model(**model.data_preprocessor(batch(), True), mode="loss")
    assert len([key for key in losses if re.search(r"loss_bce$", key)]) == 4
