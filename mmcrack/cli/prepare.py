"""The command `mmcrack prepare`."""

import argparse
from pathlib import Path

from mmcrack import zoo
from mmcrack.cli import options
from mmcrack.datasets.layouts import MANIFEST
from mmcrack.errors import InputError, name_some
from mmcrack.labels.shapes import LINE_WIDTH_PX
from mmcrack.prepare.config import RECIPES
from mmcrack.prepare.dataset import Choices, prepare
from mmcrack.prepare.discovery import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        help="a folder of pictures and their labels, one label file in it, or a reviewed results folder",
    )
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the data set")
    parser.add_argument("--format", choices=FORMATS, help="needed only if the folder holds several")
    parser.add_argument("--crack-class", nargs="+", default=(), metavar="NAME", help="the classes that are cracks")
    options.add_crack_value(parser)
    parser.add_argument(
        "--line-width",
        type=options.positive_float,
        default=LINE_WIDTH_PX,
        metavar="PX",
        help="of lines (default: 3)",
    )
    parser.add_argument("--unlabelled", choices=["crack-free", "skip"], help="what CVAT's frames with no shapes are")
    parser.add_argument("--rotated-labels", choices=["stored", "stretched"], help="needed only if `prepare` asks")
    parser.add_argument("--start-from", default=zoo.DEFAULT, help="the bundled model to fine-tune: open or fast")


def run(arguments: argparse.Namespace) -> None:
    if arguments.start_from not in RECIPES:
        zoo.resolve(arguments.start_from, ".safetensors")  # explains a name that is gone
        raise InputError(f"--start-from must be one of {', '.join(RECIPES)}.")
    choices = Choices(
        arguments.format,
        arguments.crack_class,
        arguments.crack_value,
        arguments.line_width,
        arguments.start_from,
        arguments.unlabelled,
        arguments.rotated_labels,
    )
    manifest = prepare(arguments.source, arguments.out, choices)
    pictures = manifest["pictures"]
    print(f"Read {len(pictures)} pictures labelled as {manifest['source_format']}.")
    if manifest["source_format"] in ("labelme", "cvat"):
        print(f"Lines are drawn {arguments.line_width:g} px wide (--line-width).")
    for split in ("train", "val", "test"):
        part = [picture for picture in pictures if picture["split"] == split]
        share = sum(picture["crack_px"] for picture in part) / sum(picture["total_px"] for picture in part)
        crack_free = sum(not picture["crack_px"] for picture in part)
        print(f"  {split:<6}{len(part):>6} pictures, {crack_free} without cracks; {share:.2%} of the pixels are crack")
    if unlabelled := manifest["unlabelled"]:
        print(f"Left out, since they have no label: {name_some(unlabelled)}")
    print(f"Duplicates: {len(manifest['related'])} groups of copies or crops of one photograph.")
    print(f"Leaks: {len(manifest['leaks'])} of those span the splits that the source gave, which flatters test scores.")
    for group in manifest["leaks"][:5]:
        print(f"  {name_some([pictures[index]['source'] for index in group], 3)}")
    print(f"Look at {arguments.out / 'contact_sheet.jpg'}. {arguments.out / MANIFEST} has the details.")
    print(f"Next: mmcrack train {options.quoted(arguments.out / 'config.py')}")
