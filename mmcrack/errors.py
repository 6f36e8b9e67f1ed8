"""The error that stands for a user's mistake."""


class InputError(ValueError):
    """A file, folder or option that cannot be used. The message says why, and what to do."""
