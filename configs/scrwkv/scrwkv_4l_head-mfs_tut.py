_base_ = "scrwkv_4l_tut.py"
model = dict(decode_head=dict(type="MFSHead"))
