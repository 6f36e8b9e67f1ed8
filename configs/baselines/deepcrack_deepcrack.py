_base_ = [
    "../_base_/models/vgg16.py",
    "../_base_/datasets/crops.py",
    "../_base_/schedules/short.py",
    "../_base_/default_runtime.py",
]
model = dict(decode_head=dict(type="HEDHead", **_base_.binary_head))
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-3))
