"""The command `mmcrack marker`."""

import argparse
from pathlib import Path

from mmcrack.cli import options
from mmcrack.measure.marker import write_marker_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mm", type=options.positive_float, default=100, help="side of the black square (default: 100)"
    )
    parser.add_argument("--out", type=Path, required=True, help="the .pdf or .png to write")


def run(arguments: argparse.Namespace) -> None:
    write_marker_page(arguments.out, arguments.mm)
    print(f"Wrote {arguments.out}. Print it at 100%, and predict with --marker-mm {arguments.mm:g}.")
