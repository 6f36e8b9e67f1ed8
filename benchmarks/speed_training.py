"""The timings of the training half. The rows are as in speed_field.py."""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import speed_inputs as inputs
from yardstick import MMCRACK, Cost, best_of, run_process

from mmcrack import Predictor
from mmcrack.engine.device import has_bfloat16
from mmcrack.synthetic.scenes import cracked_concrete

RUN = inputs.FOLDER / "run"
FAMILIES = ("edge_finetune", "scrwkv_4l_short_deepcrack", "transmf_bn_short_deepcrack", "unet-w32_deepcrack")
_ONLY_STEPS = [
    *(f"{key}=None" for key in ("val_cfg", "val_dataloader", "val_evaluator", "train_cfg.finale")),
    "export_when_trained=False",
    "default_hooks.logger.interval=1",
    "log_processor.window_size=1",
]


def _train(config, data, steps, *flags):
    """The command's cost, a typical step's, and the share of a step spent waiting for data."""
    shutil.rmtree(RUN, ignore_errors=True)
    options = ["--cfg-options", f"train_cfg.max_iters={steps}", "train_dataloader.dataset.layout=TUT", *_ONLY_STEPS]
    cost = run_process(
        sys.executable, "tools/train.py", config, "--work-dir", RUN, "--data-root", data, *flags, *options
    )
    lines = next(RUN.glob("*/vis_data/scalars.json")).read_text().splitlines()
    warm = [json.loads(line) for line in lines[steps // 2 :]]
    waiting = sum(step["data_time"] for step in warm) / sum(step["time"] for step in warm)
    return cost, Cost(statistics.median(step["time"] for step in warm), cost.gigabytes), waiting


def _test(config, checkpoint, count):
    options = ["--data-root", inputs.dataset(0, 0, count), "--cfg-options", "test_dataloader.dataset.layout=TUT"]
    return run_process(sys.executable, "tools/test.py", config, checkpoint, "--work-dir", RUN, *options)


def families():
    for config in FAMILIES:
        (short, *_), (long, step, waiting) = (_train(config, inputs.dataset(20, 0, 0), steps) for steps in (2, 20))
        checkpoint = RUN / "iter_20.pth"
        yield f"`{config}`: `tools/train.py`, 2 steps", short, long
        yield f"one step, of which {waiting:.0%} waits for data", step
        yield "`tools/test.py`, 1 picture", *(_test(config, checkpoint, count) for count in (1, 10))
        yield "`export`", run_process(MMCRACK, "export", config, checkpoint, "--out", RUN / "model.onnx")


# Each variant runs in a process of its own, since the allocator's setting cannot be taken back.
_PASSES = """
import sys, torch
from yardstick import best_of
from mmcrack.apis.config import load_config
from mmcrack.engine.cpu_convolutions import speed_up_convolutions
from mmcrack.engine.memory import reuse_freed_memory
from mmseg.apis import init_model
model, picture = init_model(load_config("scrwkv_4l_tut"), device="cpu"), torch.randn(1, 3, 512, 512)
if "memory" in sys.argv:
    reuse_freed_memory()
if "convolutions" in sys.argv:
    speed_up_convolutions(model)
def step(bfloat16):
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        loss = model(picture).float().mean()
    loss.backward()
with torch.no_grad():
    print(best_of(12, lambda: model(picture)).seconds)
for bfloat16 in (False, True)[: 1 + ("bfloat16" in sys.argv)]:
    print(best_of(4, lambda: step(bfloat16)).seconds)
"""
_VARIANTS = {
    "as `init_model` builds it": [],
    "with `engine/memory.py`, as `build_model` builds it": ["memory"],
    "with that and the CPU convolutions, as the commands run": ["memory", "convolutions"],
}


def scrwkv():
    data = inputs.dataset(4, 0, 0, (512, 512))
    for flags in [(), ("--amp",)] if has_bfloat16() else [()]:
        _, step, waiting = _train("scrwkv_4l_tut", data, 12, *flags)
        yield f"SCRWKV, 512 x 512: {' '.join(['a training step', *flags])}, of which {waiting:.0%} waits for data", step
    for variant, words in _VARIANTS.items():
        command = [sys.executable, "-c", _PASSES, *words, *["bfloat16"] * has_bfloat16()]
        seconds = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True).stdout.split()
        for what, time in zip(("forward", "forward and backward", "the same in bfloat16"), seconds, strict=False):
            yield f"{what}, {variant}", Cost(float(time))
    predictor, image = Predictor("scrwkv"), cracked_concrete((512, 512), 1)[0]
    yield '`Predictor("scrwkv").predict`', best_of(30, lambda: predictor.predict(image))


PARTS = {part.__name__: part for part in (scrwkv, families)}
