# What the bundled field models train on: pictures that allow commercial use, with cracks and clutter painted on.
_base_ = "whole.py"

on_cracked = dict(masonry=0.06, second_material=0.1, crack=0.1, clutter=0.25)
on_plain = dict(tiles=0.28, masonry=0.4, relief=0.1, second_material=0.15, crack=0.7, clutter=0.5)
on_texture = dict(tiles=0.08, masonry=0.12, relief=0.45, second_material=0.2, crack=0.6, clutter=0.3)
on_scene = dict(walls_only=True, crack=0.45, clutter=0.05)
sources = {
    "CrackSC": dict(weight=9, labels="line", scale=(0.7, 2.0), paint=dict(crack=0.1, clutter=0.4)),
    "crack-seg": dict(weight=14, labels="outline", scale=(0.6, 2.2), paint=on_cracked, role="cracks"),
    "Ozgenel/Positive": dict(weight=4, labels="unlabelled", scale=(0.7, 2.2), paint=on_cracked, role="cracks"),
    "Ozgenel/Negative": dict(weight=11, scale=(0.7, 2.2), paint=on_plain, role="surface"),
    "generated": dict(weight=8, scale=(0.8, 2.0), paint=on_plain, role="surface"),
    "crack-free/textures": dict(weight=30, scale=(0.55, 2.6), paint=on_texture, role="surface"),
    "crack-free/facades": dict(weight=12, scale=(0.7, 2.6), paint=on_scene),
    "crack-free/scenes": dict(weight=12, scale=(0.6, 2.4), paint=on_scene),
}
kinds = dict(real=30, hairline=20, rough=12, wide=6, smooth=12, straight=3, shattered=3, network=4, joint=5)
train_pipeline = [
    dict(type="RandomCrackCrop", size=384, near_crack=0.8, tilt=0.3),
    dict(type="PaintFieldScene", kinds=kinds),
    dict(type="RandomCamera"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(
    batch_size=2,
    dataset=dict(_delete_=True, type="MixedCrackDataset", sources=sources, pipeline=train_pipeline),
)
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackSC"))
