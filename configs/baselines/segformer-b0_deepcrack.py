_base_ = [
    "../_base_/models/binary.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(
    backbone=dict(type="MixVisionTransformer", embed_dims=32, num_layers=[2, 2, 2, 2], num_heads=[1, 2, 5, 8]),
    decode_head=dict(
        type="SegformerHead",
        in_channels=[32, 64, 160, 256],
        in_index=[0, 1, 2, 3],
        channels=256,
        norm_cfg=dict(type="BN"),
        **_base_.binary_head,
    ),
)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=3e-4))
