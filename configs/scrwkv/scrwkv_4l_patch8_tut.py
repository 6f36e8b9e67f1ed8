_base_ = "scrwkv_4l_tut.py"
model = dict(backbone=dict(patch_size=8))
