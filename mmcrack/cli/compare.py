"""The command `mmcrack compare`."""

import argparse
import sys
from pathlib import Path

from mmcrack.errors import name_some
from mmcrack.inspection.inspection import Inspection
from mmcrack.report.comparison import PAGE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", type=Path, help="the results folder of the earlier visit")
    parser.add_argument("after", type=Path, help="that of the later visit")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the comparison")


def run(arguments: argparse.Namespace) -> None:
    changes = Inspection(arguments.before).compare(arguments.after, arguments.out)
    for visit, titles in zip(("earlier", "later"), changes.unpaired, strict=True):
        if titles:
            print(f"note: these pictures of the {visit} visit have no pair: {name_some(titles)}", file=sys.stderr)
    print(", ".join(f"{count} {kind}" for kind, count in changes.counts.items() if count) or "There are no cracks.")
    print(f"Page: {arguments.out / PAGE}")
