# The bundled model `general`. Painted cables teach the first round to skip the smooth stretches of a crack.
# A missed crack is worse than a marked cable, so this short second round undoes that.
_base_ = "edge_mixed.py"
load_from = "work_dirs/edge_mixed/iter_8000.pth"
_base_.train_dataloader.dataset.pipeline[1].smooth_cracks = 0.35
sources = {"DeepCrack": dict(weight=72), "Ozgenel/Negative": dict(weight=36), "generated": dict(weight=18)}
train_dataloader = dict(dataset=dict(sources=sources))
train_cfg = dict(max_iters=1200)
optim_wrapper = dict(optimizer=dict(lr=4e-4))
