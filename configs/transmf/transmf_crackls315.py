_base_ = [
    "../_base_/models/transmf.py",
    "../_base_/datasets/jittered.py",
    "../_base_/schedules/transmf_3k.py",
    "../_base_/default_runtime.py",
]
train_dataloader = test_dataloader = dict(dataset=dict(layout="CrackLS315"))
val_cfg = val_evaluator = None
