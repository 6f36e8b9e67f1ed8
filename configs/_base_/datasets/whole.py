# Whole pictures at their own size. A config picks its data set with `layout`.
# The loaders have their stock names, which MMSegInferencer looks for. CrackDataset reads with its own in their place.
test_pipeline = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations"), dict(type="PackSegInputs")]
train_dataloader = dict(
    batch_size=1,
    sampler=dict(type="SeededSampler"),
    dataset=dict(
        type="CrackDataset",
        layout="DeepCrack",
        split="train",
        pipeline=test_pipeline,
    ),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(train_dataloader["dataset"], split="val"),
)
test_dataloader = dict(val_dataloader, dataset=dict(val_dataloader["dataset"], split="test"))

# The label is loaded after the flips, because predictions are flipped back.
flips_then_pack = dict(
    type="TestTimeAug",
    transforms=[
        [
            dict(type="RandomFlip", prob=0.0),
            dict(type="RandomFlip", prob=1.0, direction="horizontal"),
            dict(type="RandomFlip", prob=1.0, direction="vertical"),
        ],
        [dict(type="LoadAnnotations")],
        [dict(type="PackSegInputs")],
    ],
)
tta_pipeline = [dict(type="LoadImageFromFile"), flips_then_pack]
