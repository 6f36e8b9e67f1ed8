"""Fixed splits that keep a photograph, its copies and its crops together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from mmcrack.datasets.layouts import SHARES, hashed_split
from mmcrack.errors import InputError
from mmcrack.labels.shapes import split_named
from mmcrack.measure.graph import components

_COPY = re.compile(r"(_(jpe?g|png))?\.rf\.[0-9a-f]+$")  # Roboflow's augmented copies
_CROP = re.compile(r"( \(\d+\)|-\d{1,2}|_\d{1,5}_\d{1,5}|[_-](crop|tile|patch)[_-]?\d+)$")


def named_alike(paths: Sequence[Path]) -> set[tuple[int, int]]:
    """Find the pairs whose names say that they come from one photograph."""
    originals = [_COPY.sub("", path.stem) for path in paths]
    stems = [_CROP.sub("", name) for name in originals]
    sizes = Counter(stems)
    derived = {stem for stem, path in zip(stems, paths, strict=True) if stem != path.stem}
    first: dict[str, int] = {}
    pairs = set()
    for index, (original, stem) in enumerate(zip(originals, stems, strict=True)):
        # Where most of the set is wall-1, wall-2 and so on, the number is not a crop's.
        key = stem if sizes[stem] <= len(paths) / 3 else original
        # A name that is merely the same, like 1.jpg in two folders, says nothing.
        if stem in derived and first.setdefault(key, index) != index:
            pairs.add((first[key], index))
    return pairs


def folder_split(path: Path) -> str | None:
    """Return the split that a picture's folders name, if any. The innermost one decides."""
    return next(filter(None, map(split_named, reversed(path.parent.parts))), None)


def assign_splits(
    paths: Sequence[Path], related: Collection[tuple[int, int]], given: Sequence[str | None] = ()
) -> tuple[list[str], list[list[int]]]:
    """Choose each picture's split. Returns those, and the groups of related pictures.

    A split that the labels have `given`, or that a picture's folder names, is kept. The other splits are drawn, a
    whole group at a time, by a hash of the name.
    """
    group_of = components(np.array(sorted(related), int).reshape(-1, 2).T, len(paths))
    order = np.argsort(group_of, kind="stable")
    groups = [part.tolist() for part in np.split(order, np.flatnonzero(np.diff(group_of[order])) + 1)]
    splits = [
        named or folder_split(path) or "train" for path, named in zip(paths, given or [None] * len(paths), strict=True)
    ]
    shares = {split: share for split, share in SHARES.items() if split == "train" or split not in splits}
    free = [group for group in groups if all(splits[index] == "train" for index in group)]
    drawn = [hashed_split(paths[group[0]].stem, shares) for group in free]
    for split in shares:
        if split not in drawn and drawn and drawn.count(commonest := max(shares, key=drawn.count)) > 1:
            drawn[drawn.index(commonest)] = split
    for group, split in zip(free, drawn, strict=True):
        for index in group:
            splits[index] = split
    if missing := [split for split in SHARES if split not in splits]:
        raise InputError(
            f"There are too few unrelated pictures ({len(groups)}) to fill the {missing[0]} split. Label more."
        )
    return splits, groups
