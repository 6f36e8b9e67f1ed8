"""Matching pictures with their masks by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mmcrack.errors import InputError, name_some

_ROLE_SUFFIX = re.compile(r"[_-](mask|lab|label|gt|pre|pred|prediction)$")


def pair_by_stem(pictures: Sequence[Path], masks: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Give each picture its mask: the same stem, or the same but for letter case or an ending like `_mask`."""
    exact, loose = defaultdict(list), defaultdict(list)
    for mask in masks:
        exact[mask.stem].append(mask)
        loose[loose_stem(mask)].append(mask)
    found = {picture: exact[picture.stem] or loose[loose_stem(picture)] for picture in pictures}
    if missing := [picture for picture, matches in found.items() if not matches]:
        raise InputError(f"No mask was found for {name_some(missing)}.")
    owners: dict[Path, Path] = {}
    for picture, matches in found.items():
        if len(matches) > 1:
            raise InputError(f"Several masks match {picture}: {name_some(matches)}.")
        if owners.setdefault(matches[0], picture) != picture:
            raise InputError(f"The mask {matches[0]} matches both {owners[matches[0]]} and {picture}.")
    return [(picture, mask) for mask, picture in owners.items()]


def loose_stem(path: Path) -> str:
    """Return the file's stem in lower case, without an ending like `_mask`."""
    return _ROLE_SUFFIX.sub("", unicodedata.normalize("NFC", path.stem).casefold())
