_base_ = [
    "../_base_/models/binary.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
custom_imports = dict(imports=["mmcrack.register", "mmpretrain.models"])  # pip install ".[pretrain]"
model = dict(
    backbone=dict(type="mmpretrain.ResNet", depth=18, out_indices=(0, 1, 2, 3)),
    decode_head=dict(type="CSHFHead", in_channels=[64, 128, 256, 512], **_base_.binary_head),
)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-3))
