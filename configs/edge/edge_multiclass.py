# More classes than crack, with a stock data set and IoUMetric. A label holds each pixel's class number, or 255.
_base_ = "edge_finetune.py"
classes = ("background", "crack", "spall")
palette = [[0, 0, 0], [255, 40, 40], [40, 120, 255]]

losses = [dict(type="CrossEntropyLoss", avg_non_ignore=True), dict(type="DiceLoss", use_sigmoid=False)]
head = dict(_delete_=True, type="EdgeHead", num_classes=len(classes), out_channels=len(classes), loss_decode=losses)
model = dict(decode_head=head)
new_head = True  # `fast` has one output channel, so the last layer starts afresh
export_when_trained = False  # an exported model gives only the probability of crack
val_evaluator = test_evaluator = dict(type="IoUMetric")

metainfo = dict(classes=classes, palette=palette)
stock = dict(_delete_=True, type="BaseSegDataset", data_root="data/damage", metainfo=metainfo)
load = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]
pipeline = [*load, dict(type="RandomCrackCrop", size=192), dict(type="RandomCamera"), dict(type="PackSegInputs")]
train, val, test = (dict(img_path=f"{part}_img", seg_map_path=f"{part}_lab") for part in ("train", "val", "test"))
train_dataloader = dict(sampler=dict(type="InfiniteSampler"), dataset=dict(stock, data_prefix=train, pipeline=pipeline))
val_dataloader = dict(dataset=dict(stock, data_prefix=val, pipeline=_base_.test_pipeline))
test_dataloader = dict(dataset=dict(stock, data_prefix=test, pipeline=_base_.test_pipeline))
