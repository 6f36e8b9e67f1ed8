# TransMF's schedule. The paper gives no length; after 3,000 steps its rate has fallen to 1e-6.
train_cfg = dict(type="CrackTrainLoop", max_iters=3000)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-3))
param_scheduler = [dict(type="StepLR", step_size=1000, gamma=0.1, by_epoch=False)]
