_base_ = "deepcrack_deepcrack.py"
model = dict(decode_head=dict(type="SegNetHead", norm_cfg=dict(type="BN")))
