_base_ = "scrwkv_4l_tut.py"
model = dict(decode_head=dict(loss_decode=dict(dice_weight=1 / 3, bce_weight=2 / 3)))
