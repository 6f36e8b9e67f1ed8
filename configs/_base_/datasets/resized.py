# Pictures stretched to 512 x 512, with no augmentation. Predictions are scored at the label's own size.
_base_ = "whole.py"
resize = dict(type="ResizeBicubic", size=(512, 512))
train_pipeline = [dict(type="LoadPhoto"), dict(type="LoadCrackMask"), resize, dict(type="PackSegInputs")]
test_pipeline = [dict(type="LoadImageFromFile"), resize, dict(type="LoadAnnotations"), dict(type="PackSegInputs")]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
tta_pipeline = [dict(type="LoadImageFromFile"), resize, _base_.flips_then_pack]
