"""An exported model, run by ONNX Runtime."""

import dataclasses
import hashlib
import json
import os
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmcrack import zoo
from mmcrack.errors import InputError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # must be set before the import, or the library reports usage
import onnxruntime

onnxruntime.disable_telemetry_events()

FORMAT_VERSION = 1
EXPORTED_NAME = "model.onnx"
# Named one by one, because the providers on offer include one that calls a remote service.
_GPU_PROVIDERS = (
    "CUDAExecutionProvider",
    "MIGraphXExecutionProvider",
    "ROCMExecutionProvider",
    "DmlExecutionProvider",
)


@dataclass(frozen=True)
class ModelInfo:
    """The ONNX file's metadata. docs/export.md describes it."""

    name: str
    threshold: float = 0.5
    working_size: int = 640
    overlap: int = 96
    enlarge_up_to: int = 0
    calibration: Sequence[float] = (-6.1, 1.1, 0.6)
    stretch_to: list[int] | None = None
    terms: str = "Those of the data that it was trained on."

    def to_metadata(self) -> dict[str, str]:
        """Return the fields and the format version as the JSON strings that the ONNX file stores."""
        fields = dataclasses.asdict(self) | {"mmcrack_format": FORMAT_VERSION}
        return {key: json.dumps(value) for key, value in fields.items()}


class OnnxModel:
    """An exported model. Call it with an (H, W, 3) RGB uint8 array to get (H, W) probabilities.

    It uses every core by default.
    """

    def __init__(self, model: str | Path, threads: int | None = None) -> None:
        path = zoo.resolve(model, ".onnx")
        path = path / EXPORTED_NAME if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"There is no model at {path}. The bundled models are {', '.join(zoo.TERMS)}.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4  # its errors are raised, and need not be printed too
        options.enable_mem_pattern = False  # it would keep a block of memory for every picture size seen
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to other work
        providers = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
        if "CUDAExecutionProvider" in providers:
            onnxruntime.preload_dlls()  # finds a CUDA that pip has installed
        contents = path.read_bytes()
        try:
            self.session = onnxruntime.InferenceSession(contents, options, [*providers, "CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise InputError(
                f"{path} does not load as an ONNX model. `mmcrack export` makes one from a checkpoint. ({error})"
            ) from error
        self._lock = threading.Lock() if "DmlExecutionProvider" in providers else nullcontext()  # one call at a time
        self.path, self.digest = path, hashlib.sha256(contents).hexdigest()[:12]
        self.info = _read_info(self.session.get_modelmeta().custom_metadata_map, path)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        try:
            with self._lock:
                return self.session.run(None, {"image": np.ascontiguousarray(image)[None]})[0][0]
        except Exception as error:
            raise InputError(f"The model fails on {image.shape[1]} x {image.shape[0]} pixels: {error}") from error


def _read_info(metadata: dict[str, str], path: Path) -> ModelInfo:
    if "mmcrack_format" not in metadata:
        raise InputError(f"{path} was not made by `mmcrack export`.")
    if int(metadata["mmcrack_format"]) > FORMAT_VERSION:
        raise InputError(f"{path} was exported by a later mmcrack. Upgrade to use it.")
    names = [field.name for field in dataclasses.fields(ModelInfo)]
    return ModelInfo(**{name: json.loads(metadata[name]) for name in names if name in metadata})
