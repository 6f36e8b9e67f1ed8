"""Make the files that `test_released.py` opens. Run it with the release that is to be held, in an empty folder.

Then zip the folder as `tests/released/VERSION.zip`.
"""

import shutil
from pathlib import Path

import numpy as np
import torch
from mmseg.apis import inference_model

from mmcrack import Predictor
from mmcrack.apis.config import build_model, load_config
from mmcrack.cli import main
from mmcrack.shipped import find_config
from mmcrack.synthetic.scenes import cracked_concrete, write_dataset

write_dataset(Path("labels"), (48, 64), train=4, val=1, test=1)
config = load_config(find_config("scrwkv_4l_demo"), {"model.backbone.channels": 48, "model.backbone.depth": 2})
config.merge_from_dict({"train_cfg.max_iters": 60, "train_cfg.val_interval": 60, "work_dir": "run"})
Path("tiny.py").write_text(config.pretty_text)
for command in (
    "prepare labels --out prepared",
    "train tiny.py --data-root prepared",
    "export tiny.py run/iter_60.pth --out model.onnx",
):
    assert main(command.split()) == 0
shutil.move("run/iter_60.pth", "iter_60.pth")
for folder in ("run", "labels"):
    shutil.rmtree(folder)

picture = cracked_concrete((48, 64), seed=5)[0]
with torch.no_grad():
    result = inference_model(build_model(load_config("tiny.py"), "iter_60.pth"), picture[..., ::-1].copy())
exported = Predictor("model.onnx").model(picture)
np.savez("expected.npz", picture=picture, checkpoint=result.seg_logits.data[0].numpy(), exported=exported)
