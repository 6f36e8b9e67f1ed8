# The bundled model `fast`: the small network alone, on the same scenes, and taught by `open`.
_base_ = [
    "../_base_/models/edge.py",
    "../_base_/datasets/field.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(type="ReplayEncoderDecoder", teacher="open", backbone=dict(pretrained=True))
train_dataloader = dict(batch_size=1)
train_cfg = dict(max_iters=6400, val_interval=3200)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
default_hooks = dict(checkpoint=dict(save_best=None))
# Its training scenes are full of cracks that can only just be seen, on which 8 bits tip the balance either way.
least_int8_agreement = 0.96
