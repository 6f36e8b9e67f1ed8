_base_ = "transmf_bn_short_deepcrack.py"
test_dataloader = dict(dataset=dict(layout="CrackLS315"))
# The shares are the paper's, 4:1. With no validation pictures left, the last checkpoint is the result.
val_dataloader = val_cfg = val_evaluator = None

# The labels are one pixel wide and lie half a pixel left of their cracks, so crops keep to the grid and stay upright.
crop = dict(_base_.crop, size=96, scale=None, near_crack=0.9, upright=True)
flip = dict(type="RandomFlip", prob=0.5, direction="vertical")
jitter = dict(type="PhotoMetricDistortion", brightness_delta=16, contrast_range=(0.8, 1.25))
load, pack = _base_.load, _base_.pack
pipeline = [*load, crop, flip, jitter, pack]
train_dataloader = dict(batch_size=6, dataset=dict(layout="CrackLS315", split="trainval", pipeline=pipeline))

# The labels are slightly off from top to bottom too, so the last steps have no flip.
finale = dict(share=0.4, batch_size=1, pipeline=[*load, dict(crop, size=256), jitter, pack])
train_cfg = dict(max_iters=16000, finale=finale)

# --tta flips only top to bottom, since a mirrored picture would have its label on the wrong side.
flips = [dict(flip, prob=0.0), dict(flip, prob=1.0)]
tta_pipeline = [
    dict(type="LoadPhoto"),
    dict(type="TestTimeAug", transforms=[flips, [dict(type="LoadCrackMask")], [pack]]),
]
