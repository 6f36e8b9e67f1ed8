custom_imports = dict(imports=["mmcrack.register"])
default_scope = "mmseg"
randomness = dict(seed=42)
env_cfg = dict(mp_cfg=dict(opencv_num_threads=0), dist_cfg=dict(backend="nccl"))

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="SafeCheckpointHook", interval=250),
    one_channel=dict(type="OneChannelHook"),
    curves=dict(type="CurvesHook"),
)
log_processor = dict(by_epoch=False, window_size=50)
visualizer = dict(type="SegLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")])

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
val_evaluator = dict(type="CrackMetric")
test_evaluator = dict(type="CrackMetric")
tta_model = dict(type="CrackTTAModel")
