_base_ = "resnet18-unet_deepcrack.py"
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackMap"))

# Labels are as wide as the brush that drew them, whatever the crack. So the scale varies little.
crop = dict(_base_.crop, size=192, scale=(0.85, 1.2), near_crack=0.5)
pipeline = [*_base_.load, crop, _base_.camera, _base_.pack]
train_dataloader = dict(batch_size=4, dataset=dict(layout="CrackMap", pipeline=pipeline))
train_cfg = dict(max_iters=2500, val_interval=500)
