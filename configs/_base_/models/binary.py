# What every one-channel model shares. Spread `**_base_.binary_head` into a head of any type.
binary_head = dict(num_classes=2, out_channels=1, threshold=0.5, loss_decode=dict(type="BCEDiceLoss"))

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=[127.5, 127.5, 127.5],
        std=[127.5, 127.5, 127.5],
        bgr_to_rgb=True,
        size_divisor=32,
        test_cfg=dict(size_divisor=32),
    ),
    train_cfg=dict(),
    test_cfg=dict(mode="whole"),
)
