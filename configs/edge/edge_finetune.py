# What `mmcrack prepare --start-from fast` writes out: `fast`, fine-tuned on a prepared data set and then exported.
_base_ = [
    "../_base_/models/edge.py",
    "../_base_/datasets/whole.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
load_from = "fast"
export_when_trained = True

train_pipeline = [
    dict(type="LoadPhoto", cache_mb=600),
    dict(type="LoadCrackMask", cache_mb=200),
    dict(type="RandomCrackCrop", size=192, scale=(0.8, 1.25)),
    dict(type="RandomCamera"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(batch_size=8, dataset=dict(layout="prepared", pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(layout="prepared"))
train_cfg = dict(max_iters=800, val_interval=200)
optim_wrapper = dict(optimizer=dict(lr=5e-4))
