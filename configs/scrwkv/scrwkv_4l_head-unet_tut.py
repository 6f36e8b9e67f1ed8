_base_ = "scrwkv_4l_tut.py"
head = dict(type="UNetHead", in_channels=[16, 32, 64, 128], stage_channels=[8, 16, 64])
head.update(norm_cfg=dict(type="GN", num_groups=2), **_base_.binary_head)
model = dict(decode_head=dict(head, _delete_=True))
