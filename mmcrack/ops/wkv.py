"""Dy-WKV, the bidirectional linear attention of SCRWKV (Eq. 13 and 14), with a decay for each token."""

import torch
from torch import Tensor

from mmcrack.ops.onnx_forms import sum_of_others


def dy_wkv(w: Tensor, u: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Compute the weighted mean of `v` that `dy_wkv_reference` defines, in linear time.

    Args:
        w: (B, C, T) decays, already divided by T. Keep their running sum within +-40, where float32 holds
            the gradients.
        u: (C,) bonus of a token's own key, already divided by T.
        k, v: (B, C, T) keys and values.

    Returns:
        (B, C, T), computed in float32 or wider whatever the inputs are, since the sums are long.
    """
    dtype = torch.promote_types(v.dtype, torch.float32)
    w, u, k, v = (x.to(dtype).contiguous() for x in (w, u, k, v))
    before = sum_of_others(w)
    rise, fall, own = (before + w).exp(), (-before).exp(), u.exp()[:, None]

    def attend(x: Tensor) -> Tensor:
        earlier, later = sum_of_others(x * rise), sum_of_others(x * fall, later=True)
        return (own * x).addcmul(fall, earlier).addcmul(rise, later)

    weight = (k - k.detach().amax(-1, keepdim=True)).exp()
    # Through a flat view, a channels-last gradient is laid out once and not in every product above.
    return (attend(weight * v) / attend(weight)).view(-1).view(v.shape)


def dy_wkv_reference(w: Tensor, u: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Compute Dy-WKV straight from its definition, which is slow.

    Token i weighs on token t by `exp(k_i - the sum of w strictly between them)`, and t on itself by
    `exp(u + k_t)`.
    """
    position = torch.arange(w.shape[-1], device=w.device)
    t, i, j = position[:, None, None], position[None, :, None], position[None, None, :]
    between = (torch.minimum(t, i) < j) & (j < torch.maximum(t, i))
    logits = k[..., None, :] - torch.einsum("tij,bcj->bcti", between.to(w.dtype), w)
    logits = logits + u[:, None, None] * (t == i)[..., 0]
    return torch.einsum("bcti,bci->bct", logits.softmax(-1), v)
