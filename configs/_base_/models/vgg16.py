# The five stages of VGG-16, each before its pooling. `pretrained=True` fetches ImageNet weights.
_base_ = "binary.py"
model = dict(backbone=dict(type="TIMMBackbone", model_name="vgg16_bn", out_indices=(0, 1, 2, 3, 4), pretrained=False))
