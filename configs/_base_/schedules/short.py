# For a CPU. The decay ends on the last step, wherever that is set.
train_cfg = dict(type="CrackTrainLoop", max_iters=3000, val_interval=750)
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="ConvMuon", lr=2e-3, weight_decay=0.01),
    clip_grad=dict(max_norm=2.0),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, end=30, by_epoch=False),
    dict(type="PolyLR", power=1.0, eta_min=1e-6, by_epoch=False),
]
