_base_ = "scrwkv_4l_short_deepcrack.py"
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackMap"))

# CrackMap's labels are far wider than its cracks, so painted cracks would contradict them.
crop = dict(type="RandomCrackCrop", size=128, scale=(0.85, 1.3), near_crack=0.7)
load, finish = _base_.train_pipeline[:2], _base_.train_pipeline[-2:]
train_dataloader = dict(dataset=dict(layout="CrackMap", pipeline=[*load, crop, *finish]))

# Labels are as wide as the brush that drew them, whatever the crack, so end on whole pictures at their own scale.
whole = [*load, dict(type="RandomFlip", prob=0.5), finish[-1]]
train_cfg = dict(max_iters=3600, val_interval=600, finale=dict(pipeline=whole))
