"""The command `mmcrack train`."""

import argparse

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    options.add_run_options(parser)
    parser.add_argument("--resume", action="store_true", help="continue from the work folder's last checkpoint")
    parser.add_argument("--amp", action="store_true", help="train in mixed precision")


def run(arguments: argparse.Namespace) -> None:
    from mmcrack.apis.train import train

    cfg = options.run_config(arguments)
    print(f"Trained: {train(cfg, arguments.resume, arguments.amp)}")
    if cfg.get("export_when_trained"):
        print(f"Next: mmcrack predict PHOTOS --model {options.quoted(cfg.work_dir)} --out RESULTS")
