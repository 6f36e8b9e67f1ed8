"""The command `mmcrack predict`."""

import argparse

from mmcrack import zoo
from mmcrack.cli import options, results
from mmcrack.inspection.commands import PredictSettings, predict_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a photo, video, GeoTIFF, folder, stream address, or camera:0",
    )
    results.add_run_options(parser)
    parser.add_argument("--model", help=f"{', '.join(zoo.TERMS)}, an ONNX file, or a work folder")
    parser.add_argument("--threshold", type=options.probability, help="lower finds more (default: the model's own)")
    parser.add_argument("--skip-done", action="store_true", help="keep results that an earlier run left in --out")
    parser.add_argument("--labelme", action="store_true", help="photos: also write LabelMe files, to correct")
    parser.add_argument(
        "--every", type=options.positive_int, default=1, metavar="N", help="video: take every Nth frame"
    )
    parser.add_argument(
        "--max-size", type=options.positive_int, metavar="PX", help="video: shrink frames to this longer side"
    )


def run(arguments: argparse.Namespace) -> int:
    settings = PredictSettings(
        arguments.model, arguments.threshold, arguments.every, arguments.max_size, arguments.labelme
    )
    return results.execute(
        predict_run(arguments.sources, settings, arguments.marker_mm, arguments.skip_done), arguments
    )
