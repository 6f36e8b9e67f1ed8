"""Whole generated pictures, and data sets of them."""

from pathlib import Path

import numpy as np

from mmcrack.images import write_image
from mmcrack.synthetic.clutter import add_pores
from mmcrack.synthetic.cracks import add_crack
from mmcrack.synthetic.surfaces import add_masonry, plain_surface


def cracked_concrete(shape: tuple[int, int], seed: int, width: float = 4) -> tuple[np.ndarray, np.ndarray]:
    """Return an RGB picture of one plain crack about `width` pixels wide, and its mask."""
    canvas = plain_surface(shape, np.random.default_rng(seed), grain=0.04)
    add_pores(canvas)
    add_crack(canvas, width, depth=0.7)
    return canvas.pixels(), canvas.label == 1


def cracked_wall(shape: tuple[int, int], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an RGB picture of brickwork with a stepped crack, and its mask."""
    canvas = plain_surface(shape, np.random.default_rng(seed), grain=0.04)
    add_masonry(canvas, cracked=True)
    return canvas.pixels(), canvas.label == 1


def write_dataset(root: Path, shape: tuple[int, int], train: int, val: int, test: int) -> None:
    """Write a generated data set in TUT's layout, with that many pictures in each split."""
    for seed, split in enumerate(["train"] * train + ["val"] * val + ["test"] * test):
        image, mask = cracked_concrete(shape, seed, width=3 + seed % 4)
        write_image(root / f"{split}_img" / f"{seed:03}.jpg", image)
        write_image(root / f"{split}_lab" / f"{seed:03}.png", mask)
