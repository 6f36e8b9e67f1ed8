_base_ = "transmf_crackls315.py"
model = dict(backbone=dict(swin_depth=1), neck=dict(swin_depth=1))
