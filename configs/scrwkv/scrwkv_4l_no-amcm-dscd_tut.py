_base_ = "scrwkv_4l_tut.py"
model = dict(backbone=dict(modulator=None, decay=None))
