# The network of `open` with a wider decoder, trained on DeepCrack's 300 training pictures alone.
_base_ = [
    "../_base_/models/context.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(
    backbone=dict(pretrained=True, context=dict(pretrained=True)),
    decode_head=dict(widths=(24, 64, 96), loss_decode=dict(bce_weight=1.0, smooth=1.0, per_image=False)),
    scenes=1000,
    crops=8,
)
scene = dict(_base_.crop, size=384, scale=(0.7, 2.4))
pipeline = [*_base_.load, scene, *_base_.after_crop]
train_dataloader = dict(batch_size=1, dataset=dict(split="trainval", pipeline=pipeline))
# With no validation pictures left, the last checkpoint is the result.
val_dataloader = val_cfg = val_evaluator = None
train_cfg = dict(max_iters=9000)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
