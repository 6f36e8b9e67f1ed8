"""Importing this fills the OpenMMLab registries. Configs name it in `custom_imports`."""

import contextlib
import importlib
import io
import warnings

_MODULES = """
    datasets.dataset datasets.augmentations datasets.field_scenes datasets.mixed datasets.sampler datasets.transforms
    engine.checkpoints engine.config_bases engine.curves engine.loop engine.muon engine.one_channel engine.optim
    evaluation.metric evaluation.tta evaluation.visualization
    models.backbones.edge_encoder models.backbones.frozen_vit models.segmentors.replay models.decode_heads.edge
    models.backbones.sfe models.backbones.transmf_encoder models.necks.transmf_decoder
    models.decode_heads.cshf models.decode_heads.ham models.decode_heads.segnet
    models.decode_heads.side_outputs models.decode_heads.unet
    models.layers.amcm models.layers.token_mixers
    models.losses.bce_dice
"""

# On import the forks print, and warn, about optional parts that nothing here uses.
with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Fail to import ``MultiScaleDeformableAttention``")
    for _module in _MODULES.split():
        importlib.import_module(f"mmcrack.{_module}")
