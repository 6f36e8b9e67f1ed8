_base_ = "binary.py"
bce = dict(type="BCEDiceLoss", bce_weight=1.0, dice_weight=0.0, loss_name="loss_bce")
model = dict(
    backbone=dict(type="TransMFEncoder", swin_depth=4),
    neck=dict(type="TransMFDecoder", swin_depth=4),
    decode_head=dict(_base_.binary_head, type="TransMFFusionHead", loss_decode=bce),
)
