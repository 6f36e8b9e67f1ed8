_base_ = "resnet18-unet_deepcrack.py"
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackMap"))

# Labels are as wide as the brush that drew them, whatever the crack. So the scale varies little.
crop = dict(_base_.crop, size=192, scale=(0.85, 1.2), near_crack=0.5)
pipeline = [*_base_.load, crop, _base_.camera, _base_.pack]
train_dataloader = dict(batch_size=4, dataset=dict(layout="CrackMap", pipeline=pipeline))

# The published mIoU is a mean over whole pictures, so the loss is too, and the last steps see them as they are.
model = dict(decode_head=dict(loss_decode=dict(per_image=True, smooth=50.0)))
whole = [*_base_.load, dict(type="RandomFlip", prob=0.5), _base_.pack]
train_cfg = dict(max_iters=3500, val_interval=500, finale=dict(share=0.1, batch_size=3, pipeline=whole))
