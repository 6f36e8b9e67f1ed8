import argparse
from pathlib import Path

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    parser.add_argument("checkpoint", help="a .pth or .safetensors file")
    options.add_run_options(parser)
    parser.add_argument("--out", type=Path, help="save the predicted masks here")
    parser.add_argument("--show-dir", type=Path, help="save photograph, label and prediction side by side here")
    parser.add_argument("--show", action="store_true", help="show the same in a window")
    parser.add_argument("--wait-time", type=float, default=2, help="seconds for which --show holds a picture")
    parser.add_argument("--tta", action="store_true", help="average over flips")


def run(arguments: argparse.Namespace) -> None:
    from mmcrack.apis.test import test

    cfg = options.run_config(arguments)
    test(
        cfg,
        arguments.checkpoint,
        arguments.out,
        arguments.show_dir,
        arguments.show,
        arguments.wait_time,
        arguments.tta,
    )
    print(f"Scores and curves: {Path(cfg.work_dir, 'test')}")
