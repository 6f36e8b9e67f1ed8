"""One reader for each annotation format. Each takes a file, and a function that finds a picture by name."""
