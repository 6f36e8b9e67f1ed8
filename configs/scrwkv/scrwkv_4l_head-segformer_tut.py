_base_ = "scrwkv_4l_tut.py"
model = dict(decode_head=dict(type="SegformerHead", norm_cfg=dict(type="GN", num_groups=2)))
