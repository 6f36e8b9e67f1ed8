# Small augmented crops to train on, and whole pictures at their own size to score on.
# The steps have names, so that a config builds its own pipeline from them and never counts positions.
_base_ = "whole.py"
load = [dict(type="LoadPhoto", cache_mb=600), dict(type="LoadCrackMask", cache_mb=200)]
crop = dict(type="RandomCrackCrop", size=160, scale=(0.6, 2.2), near_crack=0.75)
paint = dict(type="PaintScene", chances=dict(crack=0.08, clutter=0.1), smooth_cracks=0.35)
camera = dict(type="RandomCamera")
pack = dict(type="PackSegInputs")
after_crop = [paint, camera, pack]

train_pipeline = [*load, crop, *after_crop]
train_dataloader = dict(batch_size=2, sampler=dict(by_crack_area=0.5), dataset=dict(pipeline=train_pipeline))
