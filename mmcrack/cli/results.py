"""What the commands that write a results folder share."""

import argparse
import sys
from pathlib import Path
from typing import Any

from mmcrack.cli import options
from mmcrack.inspection.options import chosen_options
from mmcrack.inspection.records import Options
from mmcrack.inspection.run import Run, run_inspection
from mmcrack.measure.width_classes import STANDARDS, WidthClasses
from mmcrack.report.exports import EXPORTS
from mmcrack.report.render import Rendered
from mmcrack.report.tables import grouped_messages
from mmcrack.report.templating import counted, figure, length_in


def _bounds(text: str) -> list[float]:
    return [options.positive_float(bound) for bound in text.split(",")]


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `report` shares with `predict` and `measure`."""
    number = dict(type=options.positive_float, metavar="X")
    parser.add_argument("--mm-per-px", help="the scale of every picture that has no other", **number)  # type: ignore[arg-type]
    parser.add_argument("--scales", type=Path, metavar="FILE", help="a CSV with the columns image and mm_per_px")
    parser.add_argument("--distance-m", help="from the camera to the surface; the lens is read from EXIF", **number)  # type: ignore[arg-type]
    classes = parser.add_mutually_exclusive_group()
    classes.add_argument("--width-classes", type=_bounds, metavar="MM,MM", help="class bounds, such as 0.3,1.0")
    classes.add_argument("--standard", choices=STANDARDS, help="take the class bounds from a standard")
    parser.add_argument("--title", help="the report's heading, such as the site and the date")
    parser.add_argument("--export", nargs="+", choices=EXPORTS, default=[], help="also write these")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument(
        "--marker-mm", type=options.positive_float, metavar="X", help="take the scale from a marker this wide"
    )
    add_report_options(parser)


def report_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("title", "mm_per_px", "distance_m", "scales", "width_classes", "standard", "export")
    return chosen_options(*(getattr(arguments, name) for name in names))


def execute(run: Run, arguments: argparse.Namespace) -> int:
    """Do the run, print what happened, and return the exit status."""
    rendered = run_inspection(run, arguments.out, Options(**report_options(arguments)))
    inputs = rendered.findings.inputs
    for status, message in grouped_messages(rendered.findings):
        print(f"{'note' if status == 'ok' else status}: {message}", file=sys.stderr)
    for record in inputs:
        if record.video:
            print(
                f"{record.name}: "
                + "{frames} frames, {cracked_frames} with cracks, {dropped} dropped".format_map(record.video)
            )
    done = sum(record.status == "ok" for record in inputs)
    exit_status = summarize(rendered)
    print(f"{done} of {len(inputs)} inputs done. Report: {arguments.out / 'report.html'}")
    return exit_status or int(done < len(inputs))


def summarize(rendered: Rendered) -> int:
    """Print the notes and the headline figures. Returns 1 if an output could not be written."""
    for kind, messages in (("note", rendered.notes), ("failed", rendered.failures)):
        for message in messages:
            print(f"{kind}: {message}", file=sys.stderr)
    summary, bounds = rendered.summary, rendered.findings.options.width_classes
    if summary["pictures"]:
        cracks = counted(summary["cracks"], "crack")
        print(f"{cracks} in {summary['pictures_with_cracks']} of {summary['pictures']} pictures")
    if joined := summary["joined"]:
        print(f"{sum(map(len, joined))} pictures overlap, and what they share is counted once.")
    if summary.get("length_mm"):
        print(f"Length {length_in(summary['length_mm'], 'mm')}; greatest width {figure(summary['width_max_mm'])} mm")
        if unscaled := summary["cracks_without_scale"]:
            print(f"That leaves out {counted(unscaled, 'crack')} with no scale.")
    if bounds:
        print(f"Width classes: {'; '.join(WidthClasses.of('mm', bounds).names)}")
    return int(bool(rendered.failures))
