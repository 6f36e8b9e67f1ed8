_base_ = "scrwkv_4l_tut.py"
model = dict(backbone=dict(token_mixer=dict(type="QShift")))
