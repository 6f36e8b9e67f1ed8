_base_ = "deepcrack_deepcrack.py"
model = dict(backbone=dict(model_name="vgg16"))
optim_wrapper = dict(optimizer=dict(lr=1e-4))  # lower, since nothing is normalised
