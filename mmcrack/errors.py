"""The error that stands for a user's mistake."""

from collections.abc import Sequence


class InputError(ValueError):
    """A file, folder or option that cannot be used. The message says why, and what to do."""


class Stopped(InputError):
    """The user stopped a run before this input was done."""


def name_some(names: Sequence[object], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest
