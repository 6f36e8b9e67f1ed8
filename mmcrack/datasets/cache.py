"""Keeping decoded pictures in memory during training."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np


class ArrayCache:
    """Keeps the first arrays that it is asked for, until they fill `megabytes`.

    Training visits its pictures evenly, so dropping old ones for new ones would gain nothing.
    """

    def __init__(self, megabytes: float) -> None:
        self.free_bytes = megabytes * 1e6
        self.kept: dict[Hashable, Any] = {}

    def get(self, key: Hashable, read: Callable[[], Any]) -> Any:
        """Return what is kept under `key`, or else the result of `read`: an array, or a tuple of them."""
        if key in self.kept:
            return self.kept[key]
        value = read()
        size = value.nbytes if isinstance(value, np.ndarray) else sum(array.nbytes for array in value)
        if size <= self.free_bytes:
            self.kept[key], self.free_bytes = value, self.free_bytes - size
        return value
