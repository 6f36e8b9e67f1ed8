_base_ = "transmf_bn_short_deepcrack.py"
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(layout="CrackLS315"))
