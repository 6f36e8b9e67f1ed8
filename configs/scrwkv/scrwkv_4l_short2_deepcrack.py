# A second round, from the short recipe's result. Its wider range of scales shows the network more wide cracks.
_base_ = "scrwkv_4l_short_deepcrack.py"
load_from = "work_dirs/scrwkv_4l_short_deepcrack/best.pth"
_base_.train_dataloader.dataset.pipeline[2].update(size=160, scale=(0.6, 3.0))
_base_.train_cfg.finale.pipeline[2].update(scale=(0.7, 2.5), near_crack=0.7)
train_cfg = dict(max_iters=1400, val_interval=1400, finale=dict(share=0.3))
optim_wrapper = dict(optimizer=dict(lr=8e-4))
