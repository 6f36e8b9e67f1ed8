_base_ = "scrwkv_4l_tut.py"
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(layout="DeepCrack"))
