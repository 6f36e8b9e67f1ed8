_base_ = [
    "../_base_/models/transmf.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]

# The paper gives no widths. At half of our usual ones, a CPU takes four times the steps.
narrow = dict(channels=(32, 64, 128), norm_cfg=dict(type="BN"))
bce_dice = dict(dice_weight=1.0, per_image=False, loss_name="loss_bce_dice")
head = dict(in_channels=(32, 64, 128, 128) * 2, channels=32, loss_decode=bce_dice)
model = dict(backbone=narrow, neck=narrow, decode_head=head)
crop = dict(_base_.crop, size=128)
train_dataloader = dict(batch_size=4, dataset=dict(pipeline=[*_base_.load, crop, *_base_.after_crop]))

# A small crop fills only a quarter of one Swin window, so end on crops that fill it.
large_crop = dict(_base_.crop, size=256, scale=(0.7, 2.2), near_crack=0.7)
pipeline = [*_base_.load, large_crop, *_base_.after_crop]
train_cfg = dict(max_iters=3800, val_interval=1900, finale=dict(share=0.25, batch_size=1, pipeline=pipeline))
