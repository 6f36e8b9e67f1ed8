# A minute's training on the generated pictures of `make demo`.
_base_ = "scrwkv_4l_short_deepcrack.py"
pipeline = [*_base_.load, dict(_base_.crop, size=64), *_base_.after_crop]
train_dataloader = dict(dataset=dict(layout="TUT", pipeline=pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(layout="TUT"))
train_cfg = dict(max_iters=150, val_interval=50, finale=None)
optim_wrapper = dict(optimizer=dict(lr=5e-3))
