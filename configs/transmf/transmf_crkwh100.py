_base_ = "transmf_crackls315.py"
train_dataloader = test_dataloader = dict(dataset=dict(layout="CRKWH100"))
