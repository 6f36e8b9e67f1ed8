"""Finding unusable labels before a run starts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2

from mmcrack.errors import InputError
from mmcrack.images import open_upright
from mmcrack.labels.masks import CrackValue, read_mask

T = TypeVar("T")


def check_pairs(pairs: Sequence[tuple[Path, Path]], crack_value: CrackValue, need_cracks: bool) -> list[float]:
    """Check (picture, mask) pairs, and return the share of each mask that is crack.

    Raise an `InputError` for files that are unreadable, ambiguous or of different sizes. With `need_cracks`, also raise
    if every mask is empty.
    """

    def crack_share(pair: tuple[Path, Path]) -> float | InputError:
        try:
            mask = read_mask(pair[1], crack_value)
            check_size_matches(pair[0], open_upright(pair[0]).size, pair[1], mask.shape[::-1])
        except InputError as error:
            return error
        return cv2.countNonZero(mask.view("uint8")) / mask.size

    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), 8)) as pool:
        shares = raise_problems(list(pool.map(crack_share, pairs)))
    if need_cracks and not any(shares):
        raise InputError(f"All {len(pairs)} masks in {pairs[0][1].parent} are empty: there is nothing to learn.")
    return shares


def check_size_matches(picture: Path | str, size: Sequence[int], label: Path | str, label_size: Sequence[int]) -> None:
    """Raise an `InputError` if a picture and its label differ in size. Sizes are (width, height)."""
    if tuple(size) != tuple(label_size):
        raise InputError(f"{picture} is {size[0]} x {size[1]}, but {label} is for {label_size[0]} x {label_size[1]}.")


def raise_problems(outcomes: Sequence[T | InputError]) -> list[T]:
    """Return the outcomes if none is an error. Otherwise raise the errors as one, so they can be fixed together."""
    if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, InputError)]:
        rest = [f"{len(problems) - 5} more files have problems."] if len(problems) > 5 else []
        raise InputError("\n".join(problems[:5] + rest))
    return [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
