_base_ = [
    "../_base_/models/transmf.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
batch_norm = dict(norm_cfg=dict(type="BN"))
bce_dice = dict(dice_weight=1.0, per_image=False, loss_name="loss_bce_dice")
model = dict(backbone=batch_norm, neck=batch_norm, decode_head=dict(loss_decode=bce_dice))
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=7e-4, fused=True))
_base_.train_dataloader.dataset.pipeline[2].size = 128
train_dataloader = dict(batch_size=3)

# A small crop fills only a quarter of one Swin window, so end on crops that fill it.
large_crop = dict(type="RandomCrackCrop", size=256, scale=(0.7, 2.2), near_crack=0.7)
pipeline = [*_base_.train_pipeline[:2], large_crop, *_base_.train_pipeline[3:]]
train_cfg = dict(max_iters=1200, val_interval=1200, finale=dict(share=0.25, batch_size=1, pipeline=pipeline))
