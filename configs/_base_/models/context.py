# The small network with a frozen DINOv2-small beside it.
_base_ = "edge.py"
model = dict(
    type="ReplayEncoderDecoder",
    data_preprocessor=dict(size_divisor=32, test_cfg=dict(size_divisor=32)),
    backbone=dict(context=dict(type="FrozenViT")),
    decode_head=dict(in_channels=(32, 32, 64, 96, 768)),
)
# Attention grows with the square of a tile's area, so the tiles are small.
export = dict(working_size=576, overlap=32, enlarge_up_to=512 * 768, calibration=(-6.08, 1.12, 0.56))
