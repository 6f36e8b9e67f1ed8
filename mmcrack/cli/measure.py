import argparse
from pathlib import Path

from mmcrack.cli import options, survey
from mmcrack.errors import InputError
from mmcrack.survey.measure import measure_all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("masks", nargs="+", metavar="MASK", help="a mask, or a folder of them")
    survey.add_arguments(parser)
    parser.add_argument("--photos", type=Path, help="the masks' photographs, on which to refine the widths")
    options.add_crack_value(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.marker_mm and not arguments.photos:
        raise InputError("--marker-mm needs --photos, in which to find the marker.")
    settings = survey.settings(arguments)
    return survey.summarize(measure_all(arguments.masks, settings, arguments.photos, arguments.crack_value), settings)
