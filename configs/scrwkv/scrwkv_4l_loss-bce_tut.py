_base_ = "scrwkv_4l_tut.py"
model = dict(decode_head=dict(loss_decode=dict(dice_weight=0.0, bce_weight=1.0)))
