_base_ = "scrwkv_4l_tut.py"
model = dict(backbone=dict(depth=2))
