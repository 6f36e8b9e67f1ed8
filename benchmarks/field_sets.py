"""The sets that judge a field model. None of them trains it. docs/data.md says where each comes from."""

from functools import partial
from pathlib import Path

import numpy as np

from mmcrack.datasets.layouts import SHARES, find_pairs, hashed_split
from mmcrack.images import list_images, read_image
from mmcrack.labels import pair_by_stem, read_mask

LABELLED = ["Masonry", "Tiles", "NHA12D", "PhiNet", "DeepCrack"]
CRACK_FREE = ["crack-free/brick", "crack-free/paving", "crack-free/everyday", "Ozgenel/Negative"]
# The share of each set that may steer a recipe. The large sets give less, to keep a run short.
_STEERING = {"PhiNet": 8, "crack-free/paving": 4}


def judging_set(name, split, root=Path("data")):
    """Each picture's name, and a function that loads it with its label.

    `val` is the part that steers, `rest` is what remains, and `test` is the whole. Where the authors or the training
    data give splits, `val` comes from outside the test split, and the other two are the test split.
    """
    if name == "DeepCrack":
        pairs = (
            find_pairs(name, root / name, "trainval")[::3] if split == "val" else find_pairs(name, root / name, "test")
        )
    elif name in LABELLED:
        pairs = pair_by_stem(list_images(root / name / "images"), list_images(root / name / "masks"))
    else:
        pairs = [(path, None) for path in list_images(root / name)]
    if name == "Ozgenel/Negative":
        wanted = "val" if split == "val" else "test"
        pairs = [pair for pair in pairs if hashed_split(pair[0].stem, SHARES) == wanted]
    elif name != "DeepCrack" and split != "test":
        shares = {"val": 1, "rest": _STEERING.get(name, 2) - 1}
        pairs = [pair for pair in pairs if hashed_split(pair[0].stem, shares) == split]
    return [(picture.name, partial(_load, picture, mask)) for picture, mask in pairs]


def _load(picture, mask):
    image = read_image(picture)
    return image, read_mask(mask) if mask else np.zeros(image.shape[:2], bool)
