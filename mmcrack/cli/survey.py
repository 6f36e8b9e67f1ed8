"""What `predict` and `measure` share."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmcrack.cli import options
from mmcrack.errors import InputError
from mmcrack.report.records import Record
from mmcrack.survey.settings import Settings


def _bounds(text: str) -> tuple[float, ...]:
    bounds = tuple(options.positive_float(bound) for bound in text.split(","))
    if list(bounds) != sorted(set(bounds)):
        raise argparse.ArgumentTypeError(f"{text} does not rise; write widths like 0.3,1.0")
    return bounds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument("--mm-per-px", type=options.positive_float, metavar="X", help="the scale of every picture")
    scale.add_argument(
        "--marker-mm", type=options.positive_float, metavar="X", help="take the scale from a marker this wide"
    )
    parser.add_argument(
        "--width-classes", type=_bounds, default=(), metavar="MM,MM", help="class bounds, such as 0.3,1.0"
    )
    parser.add_argument("--title", default=Settings.title, help="the report's heading, such as the site and the date")


def settings(arguments: argparse.Namespace, **more: Any) -> Settings:
    if arguments.out.exists() and not arguments.out.is_dir():
        raise InputError(f"--out must be a folder, and {arguments.out} is a file.")
    return Settings(
        arguments.out, arguments.mm_per_px, arguments.marker_mm, arguments.width_classes, arguments.title, **more
    )


def summarize(records: Sequence[Record], settings: Settings) -> int:
    """Print what happened, and return the exit status."""
    for record in records:
        if record.message:
            print(f"{'note' if record.status == 'ok' else record.status}: {record.notice}", file=sys.stderr)
        if record.video:
            counts = "{frames} frames, {cracked_frames} with cracks, {dropped} dropped".format_map(record.video)
            print(f"{record.name}: {counts}")
    stills = [record for record in records if record.totals]
    if settings.width_classes and any(not record.scale for record in stills):
        print(
            "note: width classes are in millimetres, so pictures with no scale are not graded.",
            file=sys.stderr,
        )
    if stills:
        cracks, cracked = (
            sum(len(record.cracks) for record in stills),
            sum(bool(record.cracks) for record in stills),
        )
        print(f"{cracks} crack{'s' * (cracks != 1)} in {cracked} of {len(stills)} pictures")
    done = sum(record.status == "ok" for record in records)
    print(f"{done} of {len(records)} inputs done. Report: {settings.out / 'report.html'}")
    return int(done < len(records))
