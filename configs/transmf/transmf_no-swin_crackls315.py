_base_ = "transmf_crackls315.py"
three_levels = dict(in_channels=[64, 128, 256] * 2, in_index=[0, 1, 2, 4, 5, 6])
model = dict(backbone=dict(swin_depth=0), neck=dict(swin_depth=0), decode_head=three_levels)
