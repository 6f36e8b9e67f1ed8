"""Reading a `.pth` file without running any code that it names."""

from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch


class _Discarded:
    """Stands in for an object that a stock checkpoint holds and that nothing here needs."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        pass


def _number(dtype: _Discarded, data: bytes) -> Any:
    """Decode a NumPy scalar, such as a best score, into a Python number."""
    return np.frombuffer(data, dtype.arguments[0])[0].item()


# The stock CheckpointHook saves the history of its logs, as objects. None of these names is really imported or called.
_STAND_INS: dict[str, Any] = {
    "mmengine.logging.history_buffer.HistoryBuffer": _Discarded,
    "mmengine.config.config.ConfigDict": OrderedDict,
    "builtins.getattr": _Discarded,
    "numpy.dtype": _Discarded,
    "numpy.ndarray": _Discarded,
    **{f"numpy.{core}.multiarray._reconstruct": _Discarded for core in ("core", "_core")},
    **{f"numpy.{core}.multiarray.scalar": _number for core in ("core", "_core")},
}


def load_without_code(path: Path, map_location: Any) -> Any:
    """Load the tensors and plain values of a file. Raises `pickle.UnpicklingError` if it holds an unknown object."""
    with torch.serialization.safe_globals([(stand_in, name) for name, stand_in in _STAND_INS.items()]):
        contents = torch.load(path, map_location, weights_only=True)
    if isinstance(contents, dict) and "message_hub" in contents:
        contents["message_hub"]["log_scalars"] = {}
    return contents
