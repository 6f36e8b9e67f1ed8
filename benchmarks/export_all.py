"""Export every shipped architecture, with random weights. Each export checks itself at a second size."""

import sys
import tempfile
from pathlib import Path

import torch

from mmcrack.apis.config import build_model, load_config
from mmcrack.export.onnx_file import export
from mmcrack.shipped import shipped_configs

seen = set()
with tempfile.TemporaryDirectory() as scratch:
    for name in sys.argv[1:] or shipped_configs():
        cfg = load_config(name, {"model.decode_head.loss_decode": dict(_delete_=True, type="BCEDiceLoss")})
        if repr(cfg.model) not in seen and cfg.model.decode_head.num_classes == 2:
            seen.add(repr(cfg.model))
            torch.save(build_model(cfg).state_dict(), Path(scratch, "weights.pth"))
            fidelity = export(cfg, Path(scratch, "weights.pth"), Path(scratch, "model.onnx"))
            print(f"{name}: {fidelity.difference:.1e}", flush=True)
