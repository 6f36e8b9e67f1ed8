import argparse
from pathlib import Path

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    parser.add_argument("checkpoint", help="a .pth or .safetensors file, or a bundled model's name")
    parser.add_argument("--out", type=Path, required=True, help="the .onnx file to write")


def run(arguments: argparse.Namespace) -> None:
    from mmcrack.apis.config import load_config
    from mmcrack.apis.export import export

    cfg = load_config(arguments.config, options.cfg_options(arguments))
    difference = export(cfg, arguments.checkpoint, arguments.out)
    print(f"Wrote {arguments.out}. At a second size it is within {difference:.1e} of PyTorch.")
