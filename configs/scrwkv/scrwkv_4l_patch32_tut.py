_base_ = "scrwkv_4l_tut.py"
padding = dict(size_divisor=32, test_cfg=dict(size_divisor=32))
model = dict(backbone=dict(patch_size=32), data_preprocessor=padding)
