"""From a mask to lengths and widths. docs/measuring.md gives the method and its accuracy."""

from mmcrack.measure.cracks import Crack, measure_mask

__all__ = ["Crack", "measure_mask"]
