# A second round, all on the large crops with which the first one ends.
_base_ = "transmf_bn_short_crackls315.py"
load_from = "work_dirs/transmf_bn_short_crackls315/best.pth"
optim_wrapper = dict(optimizer=dict(lr=6e-4))
train_cfg = dict(max_iters=1800, val_interval=600, finale=dict(share=1.0))
