# Small augmented crops to train on, and whole pictures at their own size to score on.
_base_ = "whole.py"
train_pipeline = [
    dict(type="LoadPhoto", cache_mb=600),
    dict(type="LoadCrackMask", cache_mb=200),
    dict(type="RandomCrackCrop", size=160, scale=(0.6, 2.2), near_crack=0.75),
    dict(type="PaintScene", chances=dict(crack=0.08, clutter=0.1), smooth_cracks=0.35),
    dict(type="RandomCamera"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(batch_size=2, sampler=dict(by_crack_area=0.5), dataset=dict(pipeline=train_pipeline))
