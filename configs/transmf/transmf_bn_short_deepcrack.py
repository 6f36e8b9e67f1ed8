_base_ = [
    "../_base_/models/transmf.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
batch_norm = dict(norm_cfg=dict(type="BN"))
bce_dice = dict(dice_weight=1.0, per_image=False, loss_name="loss_bce_dice")
model = dict(backbone=batch_norm, neck=batch_norm, decode_head=dict(loss_decode=bce_dice))
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-3))
train_cfg = dict(max_iters=900, val_interval=450)
