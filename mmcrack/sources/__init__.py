"""Finding and reading photographs, video and rasters."""
