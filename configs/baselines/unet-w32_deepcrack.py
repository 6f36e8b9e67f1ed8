# Half as wide, and so a quarter of the work: in a short CPU run it takes four times the steps.
_base_ = "unet_deepcrack.py"
model = dict(
    backbone=dict(base_channels=32),
    decode_head=dict(in_channels=32, channels=32, loss_decode=dict(bce_weight=1.0, dice_weight=1.0, per_image=False)),
)
_base_.train_dataloader.dataset.pipeline[2].size = 128
train_dataloader = dict(batch_size=4)
train_cfg = dict(max_iters=750, val_interval=750)
optim_wrapper = dict(optimizer=dict(fused=True))
