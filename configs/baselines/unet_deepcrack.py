_base_ = [
    "../_base_/models/binary.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(
    backbone=dict(type="UNet", norm_cfg=dict(type="BN")),
    decode_head=dict(
        type="FCNHead",
        in_index=4,
        in_channels=64,
        channels=64,
        num_convs=0,
        concat_input=False,
        **_base_.binary_head,
    ),
)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-3))
