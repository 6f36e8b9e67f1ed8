"""YOLO26n-seg, which an inspector might use today, timed beside the bundled model. It needs `ultralytics`.

Its weights are untrained. That leaves the network's work as it is, and spares it from drawing any masks.
"""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import speed_inputs as inputs
from speed_field import OUT, command
from yardstick import Cost, best_of, run_process

from mmcrack.inference.runtime import OnnxModel, onnxruntime

MODEL, PHOTOS = (inputs.FOLDER / "yolo26n-seg.onnx").resolve(), Path("data/DeepCrack/test_img")
_EXPORT = "YOLO('yolo26n-seg.yaml').export(format='onnx', imgsz=512, simplify=False)"
_PREDICT = "list(YOLO(sys.argv[1], 'segment').predict(sys.argv[2], imgsz=512, save=True, project=sys.argv[3]))"


def _yolo(code, *arguments):
    start = f"import os, sys; os.chdir({str(MODEL.parent)!r}); from ultralytics import YOLO"
    return run_process(sys.executable, "-c", f"{start}; {code}", *(path.resolve() for path in arguments))


def rival():
    if importlib.util.find_spec("ultralytics") is None:
        return
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")  # it otherwise reports its use
    MODEL.parent.mkdir(parents=True, exist_ok=True)
    _yolo(_EXPORT)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would slow the other's turns
    options.add_session_config_entry("session.set_denormal_as_zero", "1")  # untrained activations can be that small
    theirs, ours = onnxruntime.InferenceSession(MODEL, options, ["CPUExecutionProvider"]), OnnxModel("fast")
    image = inputs.mosaic(512, 512)
    feed = {"images": np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32) / 255}
    turns = [(best_of(20, lambda: theirs.run(None, feed)), best_of(20, lambda: ours(image))) for _ in range(10)]
    yield "YOLO26n-seg, network alone, 512 x 512", min(turn[0] for turn in turns)
    yield "`fast`, in turns with it", min(turn[1] for turn in turns)
    if PHOTOS.exists():
        shutil.rmtree(OUT, ignore_errors=True)
        costs = _yolo(_PREDICT, MODEL, PHOTOS, OUT), command("predict", PHOTOS, "--model", "fast")
        names = "YOLO26n-seg, saving overlays, for each of DeepCrack's 237 test photographs", "`predict` with `fast`"
        for name, (seconds, gigabytes) in zip(names, costs, strict=True):
            yield name, Cost(seconds / 237, gigabytes)


PARTS = {"rival": rival}
