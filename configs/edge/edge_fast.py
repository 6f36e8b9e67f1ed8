# The bundled model `fast`: the small network alone, on the same scenes, and taught by `open`.
_base_ = [
    "../_base_/models/edge.py",
    "../_base_/datasets/field.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(type="ReplayEncoderDecoder", teacher="open", backbone=dict(pretrained=True))
train_dataloader = dict(batch_size=1)
train_cfg = dict(max_iters=8000, val_interval=4000)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
default_hooks = dict(checkpoint=dict(save_best=None))
