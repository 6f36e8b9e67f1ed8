import argparse

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    options.add_run_options(parser)
    parser.add_argument("--resume", action="store_true", help="continue from the work folder's last checkpoint")
    parser.add_argument("--amp", action="store_true", help="train in mixed precision")


def run(arguments: argparse.Namespace) -> None:
    from mmcrack.apis.train import train

    print(f"Trained: {train(options.run_config(arguments), arguments.resume, arguments.amp)}")
