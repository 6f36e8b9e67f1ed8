"""Generated surfaces, cracks and clutter, for training, tests and the demo. NumPy and OpenCV only."""
