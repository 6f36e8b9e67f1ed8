_base_ = "resnet18-unet_deepcrack.py"
test_dataloader = dict(dataset=dict(layout="CrackLS315"))
model = dict(decode_head=dict(widths=(48, 64, 64)))

# The labels are one pixel wide and lie half a pixel left of their cracks, so crops keep to the grid and stay upright.
crop = dict(_base_.crop, size=128, scale=None, near_crack=0.8, upright=True)
flip = dict(type="RandomFlip", prob=0.5, direction="vertical")
jitter = dict(type="PhotoMetricDistortion", brightness_delta=16, contrast_range=(0.8, 1.25))
pipeline = [*_base_.load, crop, flip, jitter, _base_.pack]
train_dataloader = dict(dataset=dict(layout="CrackLS315", split="trainval", pipeline=pipeline))
# This is TransMF's split of 4:1. With no validation pictures left, the last checkpoint is the result.
val_dataloader = val_cfg = val_evaluator = None

# The labels are slightly off from top to bottom too, so the last steps have no flip.
finale = dict(share=0.2, batch_size=2, pipeline=[*_base_.load, dict(crop, size=256), jitter, _base_.pack])
train_cfg = dict(max_iters=8000, finale=finale)

# --tta flips only top to bottom, since a mirrored picture would have its label on the wrong side.
views = [[dict(flip, prob=0.0), dict(flip, prob=1.0)], [dict(type="LoadCrackMask")], [_base_.pack]]
tta_pipeline = [dict(type="LoadPhoto"), dict(type="TestTimeAug", transforms=views)]
