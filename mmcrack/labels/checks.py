"""Finding unusable labels before a run starts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from mmcrack.errors import InputError
from mmcrack.images import open_upright
from mmcrack.labels.masks import CrackValue, read_mask


def check_pairs(pairs: Sequence[tuple[Path, Path]], crack_value: CrackValue, need_cracks: bool) -> None:
    """Raise an `InputError` that names the files that are unreadable, ambiguous or of another size."""

    def has_cracks(pair: tuple[Path, Path]) -> bool | InputError:
        try:
            size, mask = open_upright(pair[0]).size, read_mask(pair[1], crack_value)
        except InputError as error:
            return error
        if mask.shape[::-1] != size:
            return InputError(
                f"{pair[0]} is {size[0]} x {size[1]}, but its mask {pair[1]} is {mask.shape[1]} x {mask.shape[0]}."
            )
        return bool(mask.any())

    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), 8)) as pool:
        outcomes = list(pool.map(has_cracks, pairs))
    if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, InputError)]:
        rest = [f"{len(problems) - 5} more files have problems."] if len(problems) > 5 else []
        raise InputError("\n".join(problems[:5] + rest))
    if need_cracks and not any(outcomes):
        raise InputError(f"All {len(pairs)} masks in {pairs[0][1].parent} are empty: there is nothing to learn.")
