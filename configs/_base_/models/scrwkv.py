_base_ = "binary.py"
model = dict(
    data_preprocessor=dict(size_divisor=8, test_cfg=dict(size_divisor=8)),
    backbone=dict(
        type="SFE",
        depth=4,
        patch_size=4,
        position_grid=7,
        modulator=dict(type="AMCM"),
        token_mixer=dict(type="GBST"),
        decay=dict(type="DSCD"),
    ),
    decode_head=dict(
        type="CSHFHead",
        in_channels=[16, 32, 64, 128],
        in_index=[0, 1, 2, 3],
        channels=8,
        **_base_.binary_head,
    ),
)
