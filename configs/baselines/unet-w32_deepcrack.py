# Half as wide, and so a quarter of the work: in a short CPU run it takes four times the steps.
_base_ = "unet_deepcrack.py"
model = dict(
    backbone=dict(base_channels=32),
    decode_head=dict(in_channels=32, channels=32, loss_decode=dict(bce_weight=1.0, dice_weight=1.0, per_image=False)),
)
crop = dict(_base_.crop, size=128)
train_dataloader = dict(batch_size=4, dataset=dict(pipeline=[*_base_.load, crop, *_base_.after_crop]))
optim_wrapper = dict(optimizer=dict(fused=True))

# Small crops are mostly near a crack, so end on large ones, which show more of the plain surface.
large_crop = dict(_base_.crop, size=256, scale=(0.7, 2.2), near_crack=0.6)
pipeline = [*_base_.load, large_crop, *_base_.after_crop]
train_cfg = dict(max_iters=1900, val_interval=1900, finale=dict(share=0.25, batch_size=1, pipeline=pipeline))
