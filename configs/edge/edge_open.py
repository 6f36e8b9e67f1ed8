# The bundled model `open`.
_base_ = [
    "../_base_/models/context.py",
    "../_base_/datasets/field.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(backbone=dict(pretrained=True, context=dict(pretrained=True)))
train_cfg = dict(max_iters=15000, val_interval=5000)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
# One set's validation images would pick a specialist, so the last checkpoint is the result.
default_hooks = dict(checkpoint=dict(save_best=None))
