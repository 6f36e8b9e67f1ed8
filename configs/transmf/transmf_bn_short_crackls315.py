_base_ = "transmf_bn_short_deepcrack.py"
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackLS315"))

# The labels are one pixel wide and lie half a pixel left of their cracks, so crops keep to the grid and stay upright.
crop = dict(_base_.crop, size=96, scale=None, near_crack=0.9, upright=True)
flip = dict(type="RandomFlip", prob=0.5, direction="vertical")
jitter = dict(type="PhotoMetricDistortion", brightness_delta=16, contrast_range=(0.8, 1.25))
load, pack = _base_.load, _base_.pack
train_dataloader = dict(batch_size=6, dataset=dict(layout="CrackLS315", pipeline=[*load, crop, flip, jitter, pack]))
finale = dict(share=0.25, batch_size=1, pipeline=[*load, dict(crop, size=256), jitter, pack])
train_cfg = dict(max_iters=5000, val_interval=500, finale=finale)

# For the same reason, --tta flips only top to bottom.
flips = [dict(flip, prob=0.0), dict(flip, prob=1.0)]
tta_pipeline = [
    dict(type="LoadPhoto"),
    dict(type="TestTimeAug", transforms=[flips, [dict(type="LoadCrackMask")], [pack]]),
]
