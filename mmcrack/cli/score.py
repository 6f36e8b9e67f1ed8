"""The command `mmcrack score`."""

import argparse
import json
from pathlib import Path

from mmcrack.cli import options
from mmcrack.errors import InputError
from mmcrack.scoring import summarize
from mmcrack.scoring.folders import count_folders
from mmcrack.scoring.outputs import format_scores, write_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", type=Path, help="a folder of masks or 8-bit probability maps")
    parser.add_argument("labels", type=Path, help="a folder of masks with the same stems")
    parser.add_argument("--threshold", type=options.probability, default=0.5, help="crack above this (default: 0.5)")
    parser.add_argument("--kind", choices=["masks", "probabilities"], help="what the predictions are, if in doubt")
    options.add_crack_value(parser)
    parser.add_argument("--out", type=Path, help="save the scores, a row an image and the precision-recall curve")
    parser.add_argument("--json", action="store_true", help="print JSON: {group: {name: value}}")


def run(arguments: argparse.Namespace) -> None:
    if arguments.out and arguments.out.resolve() in (
        arguments.predictions.resolve(),
        arguments.labels.resolve(),
    ):
        raise InputError("--out must not be one of the folders that are scored.")
    images = count_folders(
        arguments.predictions, arguments.labels, arguments.threshold, arguments.crack_value, arguments.kind
    )
    if arguments.out:
        write_scores(images, arguments.out)
    scores = summarize(images)
    print(json.dumps(scores) if arguments.json else f"{len(images)} images\n{format_scores(scores)}")
