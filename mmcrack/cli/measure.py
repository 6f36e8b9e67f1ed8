"""The command `mmcrack measure`."""

import argparse
from pathlib import Path

from mmcrack.cli import options, results
from mmcrack.errors import InputError
from mmcrack.inspection.commands import measure_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("masks", nargs="+", metavar="MASK", help="a mask, or a folder of them")
    results.add_run_options(parser)
    parser.add_argument("--photos", type=Path, help="the masks' photographs, on which to refine the widths")
    options.add_crack_value(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.marker_mm and not arguments.photos:
        raise InputError("--marker-mm needs --photos, in which to find the marker.")
    return results.execute(
        measure_run(arguments.masks, arguments.photos, arguments.crack_value, arguments.marker_mm), arguments
    )
