"""Snake orders in which to visit the tokens of a grid."""

import torch
from torch import Tensor


def scan_order(name: str, height: int, width: int, device: torch.device | None = None) -> Tensor:
    """List the indices of H x W tokens in the order of a walk that turns back after each line.

    The lines are `rows`, `columns`, `diagonals` (from the top left corner) or `antidiagonals` (from the top
    right one).
    """
    row = torch.arange(height, device=device)[:, None].expand(height, width)
    column = torch.arange(width, device=device)[None, :].expand(height, width)
    line, along = {
        "rows": (row, column),
        "columns": (column, row),
        "diagonals": (row + column, column),
        "antidiagonals": (row + (width - 1) - column, row),
    }[name]
    direction = 1 - 2 * (line % 2)
    return (line * (2 * (height + width)) + direction * along).flatten().argsort()
