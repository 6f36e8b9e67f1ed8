# ImageNet weights from the model hub, under the small network's U-shaped decoder, widened.
_base_ = [
    "../_base_/models/edge.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(
    backbone=dict(type="TIMMBackbone", model_name="resnet18.a1_in1k", pretrained=True, out_indices=(0, 1, 2, 3)),
    decode_head=dict(
        in_channels=(64, 64, 128, 256),
        widths=(16, 48, 64),
        loss_decode=dict(bce_weight=1.0, smooth=1.0, per_image=False),
    ),
)
train_dataloader = dict(batch_size=8)
train_cfg = dict(max_iters=1500, val_interval=1500)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
