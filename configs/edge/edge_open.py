# The bundled model `open`: MIT, CC BY and public-domain pictures, and generated ones.
_base_ = [
    "../_base_/models/edge.py",
    "../_base_/datasets/whole.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(backbone=dict(pretrained=True))

on_cracked = dict(masonry=0.15, crack=0.1, clutter=0.25)
on_sound = dict(masonry=0.4, crack=0.7, clutter=0.45)
sources = {
    "CrackSC": dict(weight=24, labels="line", scale=(0.8, 1.8), paint=dict(crack=0.1, clutter=0.2)),
    "crack-seg": dict(weight=24, labels="outline", scale=(0.45, 2.0), paint=on_cracked),
    "Ozgenel/Positive": dict(weight=10, labels="unlabelled", scale=(0.4, 1.4), paint=on_cracked),
    "Ozgenel/Negative": dict(weight=24, scale=(0.5, 1.3), paint=on_sound),
    "generated": dict(weight=14, scale=(0.7, 1.5), paint=on_sound),
    "photographs": dict(weight=4, scale=(0.6, 2.0), paint=dict(crack=0.2)),
}
train_pipeline = [
    dict(type="RandomCrackCrop", size=192, near_crack=0.8),
    dict(type="PaintScene"),
    dict(type="RandomCamera"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(
    batch_size=10,
    dataset=dict(_delete_=True, type="MixedCrackDataset", sources=sources, pipeline=train_pipeline),
)
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackSC"))
train_cfg = dict(max_iters=6000, val_interval=2000)
# One set's validation images would pick a specialist, so the last checkpoint is the result.
default_hooks = dict(checkpoint=dict(save_best=None))
