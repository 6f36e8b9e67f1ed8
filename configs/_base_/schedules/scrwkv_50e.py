# SCRWKV's schedule. The decay ends on the last step, wherever that is set.
train_cfg = dict(type="CrackTrainLoop", epochs=50)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=5e-4, weight_decay=0.01))
param_scheduler = [dict(type="PolyLR", power=1.0, eta_min=1e-6, by_epoch=False)]
