# The first round of `general`: `open`, trained further on the training parts of all the sets.
_base_ = "edge_open.py"
load_from = "open"
model = dict(backbone=dict(pretrained=False))

on_road = dict(crack=0.05, clutter=0.15)
sources = {
    "DeepCrack": dict(weight=56, scale=(0.6, 2.2), paint=dict(masonry=0.1, crack=0.03, clutter=0.12)),
    "Crack500": dict(weight=12, labels="outline", scale=(0.35, 1.1), paint=on_road),
    "CrackLS315": dict(weight=12, labels="line", scale=(0.8, 1.5), paint=on_road),
    "CrackMap": dict(weight=7, labels="outline", scale=(0.7, 1.5), paint=on_road),
    "CrackSC": dict(weight=16),
    "crack-seg": dict(weight=16),
    "Ozgenel/Positive": dict(weight=6),
    "Ozgenel/Negative": dict(weight=28, paint=dict(masonry=0.35, crack=0.6, clutter=0.35)),
}
train_dataloader = dict(dataset=dict(sources=sources))
val_dataloader = test_dataloader = dict(dataset=dict(layout="DeepCrack"))
train_cfg = dict(max_iters=8000, val_interval=4000)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
