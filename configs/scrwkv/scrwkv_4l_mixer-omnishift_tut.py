_base_ = "scrwkv_4l_tut.py"
mixer = dict(type="OmniShift")
model = dict(backbone=dict(token_mixer=mixer))
