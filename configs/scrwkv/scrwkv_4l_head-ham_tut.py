_base_ = "scrwkv_4l_tut.py"
head = dict(type="RepeatableHamHead", ham_channels=8, ham_kwargs=dict(MD_R=4))
model = dict(decode_head=dict(head, norm_cfg=dict(type="GN", num_groups=2)))
