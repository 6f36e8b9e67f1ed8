_base_ = "scrwkv_4l_tut.py"
mixer = dict(type="SnakeScan", orders=["diagonals", "antidiagonals"])
model = dict(backbone=dict(token_mixer=mixer))
