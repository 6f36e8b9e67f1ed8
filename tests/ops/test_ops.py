import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmcrack.ops import dy_wkv, dy_wkv_reference, gbst, q_shift, scan_order


def wkv_inputs(tokens, seed, key_scale=1.0, decay_scale=5.0):
    torch.manual_seed(seed)
    w = (torch.rand(2, 3, tokens) * 2 - 1 + torch.tensor([-1, 0, 1])[:, None]) / 2 * decay_scale / tokens
    return [x.double() for x in (w, torch.randn(3) / tokens, key_scale * torch.randn_like(w), torch.randn_like(w))]


def value_and_gradients(function, inputs, dtype):
    inputs = [x.to(dtype).requires_grad_() for x in inputs]
    value = function(*inputs)
    weights = torch.linspace(-1, 2, value.numel(), dtype=dtype).view(value.shape)
    return [x.double() for x in (value, *torch.autograd.grad((value * weights).sum(), inputs))]


def test_the_reference_is_the_definition():
    w, u, k, v = wkv_inputs(6, 0)
    for t in range(6):
        logits = [k[..., i] + (u if i == t else -w[..., min(i, t) + 1 : max(i, t)].sum(-1)) for i in range(6)]
        expected = (torch.stack(logits, -1).softmax(-1) * v).sum(-1)
        torch.testing.assert_close(dy_wkv_reference(w, u, k, v)[..., t], expected)


@given(st.sampled_from([1, 2, 7, 33, 61]), st.integers(0, 999), st.sampled_from([1, 30, 300]), st.sampled_from([5, 40]))
def test_dy_wkv_matches_the_reference_in_value_and_gradient(tokens, seed, key_scale, decay_scale):
    inputs = wkv_inputs(tokens, seed, key_scale, decay_scale if tokens > 2 else 5)
    expected = value_and_gradients(dy_wkv_reference, inputs, torch.float64)
    for dtype, tolerance in ((torch.float64, 1e-9), (torch.float32, 2e-3)):
        actual = value_and_gradients(dy_wkv, inputs, dtype)
        torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)


def test_dy_wkv_sums_in_float32_under_autocast():
    inputs = [x.bfloat16() for x in wkv_inputs(4001, 0)]
    with torch.autocast("cpu", torch.bfloat16):
        actual = dy_wkv(*inputs)
    torch.testing.assert_close(actual.double(), dy_wkv(*(x.double() for x in inputs)), atol=1e-4, rtol=0)


def moved(x, groups):
    """Each (start, end, rows down, columns right) group of channels, moved one pixel at a time."""
    y = torch.zeros_like(x)
    for (start, end, down, right), row, column in itertools.product(groups, range(x.shape[2]), range(x.shape[3])):
        if 0 <= row + down < x.shape[2] and 0 <= column + right < x.shape[3]:
            y[:, start:end, row + down, column + right] = x[:, start:end, row, column]
    return y


@given(st.integers(1, 35), st.integers(1, 5), st.integers(1, 5))
def test_gbst_is_algorithm_1(channels, height, width):
    x, half = torch.randn(2, channels, height, width), channels // 2
    q, s = half // 4, (channels - half) // 4
    outward = [(0, q, 0, 1), (q, 2 * q, 0, -1), (2 * q, 3 * q, 1, 0), (3 * q, half, -1, 0)]
    inward = [(0, s, 0, -1), (s, 2 * s, 0, 1), (2 * s, 3 * s, -1, 0), (3 * s, channels - half, 1, 0)]
    assert torch.equal(gbst(x), moved(x, outward + [(a + half, b + half, *step) for a, b, *step in inward]))


def test_q_shift_moves_quarters_right_left_down_and_up():
    x = torch.randn(1, 8, 4, 5)
    assert torch.equal(q_shift(x), moved(x, [(0, 2, 0, 1), (2, 4, 0, -1), (4, 6, 1, 0), (6, 8, -1, 0)]))


@pytest.mark.parametrize("name", ["rows", "columns", "diagonals", "antidiagonals"])
@given(st.integers(1, 9), st.integers(1, 9))
def test_a_snake_visits_every_token_in_single_steps(name, height, width):
    order = scan_order(name, height, width)
    assert sorted(order.tolist()) == list(range(height * width))
    assert (torch.stack([order // width, order % width]).diff().abs() <= 1).all()


def test_snakes_on_a_small_grid():
    assert scan_order("rows", 2, 3).tolist() == [0, 1, 2, 5, 4, 3]
    assert scan_order("columns", 2, 3).tolist() == [0, 3, 4, 1, 2, 5]
    assert scan_order("diagonals", 3, 3).tolist() == [0, 1, 3, 6, 4, 2, 5, 7, 8]
