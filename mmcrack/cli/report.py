"""The command `mmcrack report`."""

import argparse
from pathlib import Path

from mmcrack.cli import results
from mmcrack.inspection.inspection import Inspection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a results folder of `predict` or `measure`")
    results.add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    status = results.summarize(Inspection(arguments.folder).render(results.report_options(arguments)))
    print(f"Report: {arguments.folder / 'report.html'}")
    return status
