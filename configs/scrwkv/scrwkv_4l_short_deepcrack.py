_base_ = [
    "../_base_/models/scrwkv.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(decode_head=dict(loss_decode=dict(bce_weight=1.0, dice_weight=1.0, per_image=False)))
