_base_ = "transmf_bn_short_deepcrack.py"
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackLS315"))

# One camera at one height took every picture, and the labels are one pixel wide, so crops keep to the pixel grid.
crop = dict(type="RandomCrackCrop", size=96, scale=None, near_crack=0.9)
jitter = dict(type="PhotoMetricDistortion", brightness_delta=16, contrast_range=(0.8, 1.25))
load, pack = _base_.train_pipeline[:2], _base_.train_pipeline[-1]
train_dataloader = dict(batch_size=4, dataset=dict(layout="CrackLS315", pipeline=[*load, crop, jitter, pack]))
train_cfg = dict(
    max_iters=1000, val_interval=1000, finale=dict(share=0.15, pipeline=[*load, dict(crop, size=256), jitter, pack])
)
