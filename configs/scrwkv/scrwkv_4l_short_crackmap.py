_base_ = "scrwkv_4l_short_deepcrack.py"
val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackMap"))

# CrackMap's labels are far wider than its cracks, so painted cracks would contradict them.
crop = dict(_base_.crop, size=128, scale=(0.85, 1.3), near_crack=0.7)
train_dataloader = dict(dataset=dict(layout="CrackMap", pipeline=[*_base_.load, crop, _base_.camera, _base_.pack]))

# Labels are as wide as the brush that drew them, whatever the crack, so end on whole pictures at their own scale.
whole = [*_base_.load, dict(type="RandomFlip", prob=0.5), _base_.pack]
train_cfg = dict(max_iters=3600, val_interval=600, finale=dict(pipeline=whole))
