"""Find and measure cracks in pictures of roads, concrete and masonry."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmcrack.errors import InputError
    from mmcrack.inference.predictor import Predictor
    from mmcrack.inference.result import Result
    from mmcrack.inspection.inspection import Inspection
    from mmcrack.measure import Crack, measure_mask

__version__ = "0.2.0"
__all__ = ["Crack", "InputError", "Inspection", "Predictor", "Result", "measure_mask"]

_HOMES = {
    "Crack": "measure",
    "InputError": "errors",
    "Inspection": "inspection.inspection",
    "Predictor": "inference.predictor",
    "Result": "inference.result",
    "measure_mask": "measure",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mmcrack' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mmcrack.{_HOMES[name]}"), name)
