_base_ = "scrwkv_4l_tut.py"
padding = dict(size_divisor=16, test_cfg=dict(size_divisor=16))
model = dict(backbone=dict(patch_size=16), data_preprocessor=padding)
