"""Put a trained model into mmcrack/zoo: its weights, and the ONNX file made from them."""

import argparse

from safetensors.torch import save_file

from mmcrack import zoo
from mmcrack.apis.config import load_config
from mmcrack.engine.checkpoints import FROZEN_IN_ONNX, frozen_products, read_checkpoint
from mmcrack.export.onnx_file import export
from mmcrack.files import atomic_path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", choices=zoo.TERMS)
parser.add_argument("config")
parser.add_argument("checkpoint")
parser.add_argument("--int8", action="store_true")
arguments = parser.parse_args()

cfg = load_config(arguments.config, {"export.name": arguments.name, "export.terms": zoo.TERMS[arguments.name]})
exported = zoo.resolve(arguments.name, ".onnx")
print(export(cfg, arguments.checkpoint, exported, arguments.int8, int8_encoder=True))
frozen = frozen_products(exported)
weights = read_checkpoint(arguments.checkpoint)["state_dict"]
with atomic_path(zoo.resolve(arguments.name, ".safetensors")) as partial:
    own = {key: value.contiguous() for key, value in weights.items() if key not in frozen}
    save_file(own, partial, {FROZEN_IN_ONNX: "yes"} if frozen else None)
