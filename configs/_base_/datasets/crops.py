# Small augmented crops to train on, and whole pictures at their own size to score on.
_base_ = "whole.py"
train_pipeline = [
    dict(type="LoadPhoto"),
    dict(type="LoadCrackMask"),
    dict(type="RandomCrackCrop", size=128, scale=(0.7, 2.0), near_crack=0.7),
    dict(type="PhotoMetricDistortion", contrast_range=(0.6, 1.4), hue_delta=10),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(batch_size=3, dataset=dict(pipeline=train_pipeline))
