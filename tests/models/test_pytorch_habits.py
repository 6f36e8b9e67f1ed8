"""What people do with any PyTorch model."""

import copy
import io

import pytest
import torch
from mmengine.registry import init_default_scope

from mmcrack.apis.config import build_model, load_config
from mmcrack.models.backbones.sfe import SFE

FAMILIES = {"scrwkv_4l_tut": "scrwkv", "edge_finetune": "fast", "transmf_bn_short_deepcrack": None}


@pytest.fixture(scope="module", params=FAMILIES)
def network(request):
    torch.manual_seed(0)
    model, picture = build_model(load_config(request.param), FAMILIES[request.param]), torch.randn(1, 3, 32, 64)
    return model, picture, model(picture).detach()


@pytest.mark.parametrize("form", [torch.channels_last, torch.float16, torch.bfloat16, torch.float64], ids=str)
def test_it_runs_and_trains_in_another_layout_or_precision(network, form):
    model, picture, expected = network
    change = {"dtype" if isinstance(form, torch.dtype) else "memory_format": form}
    changed = copy.deepcopy(model).to(**change)
    logits = changed(picture.to(**change))
    assert (logits.float() - expected).norm() < 0.05 * expected.norm()
    logits.mean().backward()
    assert all(weight.grad.isfinite().all() for weight in changed.parameters() if weight.grad is not None)


@pytest.mark.filterwarnings("ignore")
def test_a_trace_can_be_saved(network):
    model, picture, expected = network
    torch.jit.save(torch.jit.trace(model, picture, check_trace=False), file := io.BytesIO())
    torch.testing.assert_close(torch.jit.load(io.BytesIO(file.getvalue()))(picture), expected)


def test_functional_gradients_are_autograds(network):
    model, picture, _ = network
    [expected] = torch.autograd.grad(model(leaf := picture.clone().requires_grad_()).sum(), leaf)
    actual = torch.func.grad(lambda x: model(x).sum())(picture)
    assert (actual - expected).norm() < 1e-3 * expected.norm()


def backbone_gradients(**options):
    init_default_scope("mmseg")
    torch.manual_seed(0)
    backbone, saved = SFE(channels=64, depth=2, **options).train(), []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x.numel()) or x, lambda x: x):
        loss = sum(x.square().mean() + x.mean() for x in backbone(torch.randn(2, 3, 32, 32)))
    loss.backward()
    return {name: weight.grad for name, weight in backbone.named_parameters() if weight.grad is not None}, sum(saved)


def test_with_cp_keeps_less_and_gives_the_same_gradients():
    (plain, all_saved), (checkpointed, saved) = backbone_gradients(), backbone_gradients(with_cp=True)
    torch.testing.assert_close(checkpointed, plain)
    assert saved < all_saved / 2


def test_frozen_stages_get_no_gradient():
    trained = backbone_gradients(frozen_stages=1, with_cp=True)[0]
    assert {name[:8] for name in trained if not name.startswith("taps")} == {"blocks.1"}
