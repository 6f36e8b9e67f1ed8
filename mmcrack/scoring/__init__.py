"""Every metric, in NumPy. docs/scoring.md defines them."""

from mmcrack.scoring.counts import ImageCounts, count_image, published_map
from mmcrack.scoring.metrics import Scores, summarize

__all__ = ["ImageCounts", "Scores", "count_image", "published_map", "summarize"]
