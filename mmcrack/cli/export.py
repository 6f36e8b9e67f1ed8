"""The command `mmcrack export`."""

import argparse
from pathlib import Path

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    parser.add_argument("checkpoint", help="a .pth or .safetensors file, or a bundled model's name")
    parser.add_argument("--out", type=Path, required=True, help="the .onnx file to write")
    parser.add_argument("--int8", action="store_true", help="work in 8-bit integers; needs the training data")
    parser.add_argument("--data-root", type=Path, help="with --int8: the folder of the data set")


def run(arguments: argparse.Namespace) -> None:
    from mmcrack.apis.config import load_config
    from mmcrack.export.onnx_file import export

    cfg = load_config(arguments.config, options.cfg_options(arguments), arguments.data_root)
    fidelity = export(cfg, arguments.checkpoint, arguments.out, arguments.int8)
    print(f"Wrote {arguments.out}. In float32, at a second size, it is within {fidelity.difference:.1e} of PyTorch.")
    if fidelity.int8_f1:
        print(f"In 8 bits, its masks have an F1 of {fidelity.int8_f1:.3f} against those.")
