"""Pictures, video and rasters in; results out. Nothing here imports torch or OpenMMLab."""
