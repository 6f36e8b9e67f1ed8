# Whole pictures with random blur and colour jitter, split 4:1 as in TransMF. With no validation split
# left, the last checkpoint is the result.
_base_ = "whole.py"
train_pipeline = [
    dict(type="LoadPhoto"),
    dict(type="LoadCrackMask"),
    dict(type="RandomBlur"),
    dict(type="PhotoMetricDistortion"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(dataset=dict(split="trainval", pipeline=train_pipeline))
val_dataloader = None
