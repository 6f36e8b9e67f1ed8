# What `mmcrack prepare` writes out by default: `open`, fine-tuned on a prepared data set and then exported.
_base_ = [
    "../_base_/models/context.py",
    "../_base_/datasets/whole.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
load_from = "open"
export_when_trained = True

model = dict(scenes=400, crops=8, crop_size=192)
train_pipeline = [
    dict(type="LoadPhoto", cache_mb=600),
    dict(type="LoadCrackMask", cache_mb=200),
    dict(type="RandomCrackCrop", size=384, scale=(0.8, 2.0)),
    dict(type="RandomCamera"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(dataset=dict(layout="prepared", pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(layout="prepared"))
train_cfg = dict(max_iters=600, val_interval=200)
optim_wrapper = dict(optimizer=dict(lr=3e-4))
