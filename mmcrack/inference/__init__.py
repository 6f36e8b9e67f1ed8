"""Finding cracks in pictures and video frames with an exported model. Nothing here imports torch or OpenMMLab."""
