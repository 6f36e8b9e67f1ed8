_base_ = "binary.py"
model = dict(
    data_preprocessor=dict(
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        size_divisor=16,
        test_cfg=dict(size_divisor=16),
    ),
    backbone=dict(type="EdgeEncoder"),
    decode_head=dict(
        _base_.binary_head,
        type="EdgeHead",
        # Dice for each crop makes a hairline count as much as a wide crack.
        loss_decode=dict(type="BCEDiceLoss", bce_weight=2.0, dice_weight=1.0, smooth=50.0),
    ),
)
export = dict(working_size=1024, overlap=64, enlarge_up_to=320 * 320)
