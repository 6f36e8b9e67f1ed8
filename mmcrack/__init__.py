"""Find and measure cracks in pictures of roads, concrete and masonry."""

__version__ = "0.1.0"
