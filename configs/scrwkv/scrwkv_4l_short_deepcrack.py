_base_ = [
    "../_base_/models/scrwkv.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(decode_head=dict(loss_decode=dict(bce_weight=1.0, dice_weight=1.0, per_image=False)))
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))

# GroupNorm's statistics on a small crop round a crack are not those of a whole picture, so end on large crops.
large_crop = dict(_base_.crop, size=320, scale=(0.75, 2.0), near_crack=0.6)
pipeline = [*_base_.load, large_crop, *_base_.after_crop]
train_cfg = dict(max_iters=4400, val_interval=2200, finale=dict(share=0.3, batch_size=1, pipeline=pipeline))
