_base_ = [
    "../_base_/models/scrwkv.py",
    "../_base_/datasets/resized.py",
    "../_base_/schedules/scrwkv_50e.py",
    "../_base_/default_runtime.py",
]
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(layout="TUT"))
