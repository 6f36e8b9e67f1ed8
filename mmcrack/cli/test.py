"""The command `mmcrack test`."""

import argparse
from pathlib import Path

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    parser.add_argument("checkpoint", help="a .pth or .safetensors file, or a bundled model's name")
    options.add_run_options(parser)
    parser.add_argument("--out", type=Path, help="save the predicted masks here")
    parser.add_argument("--probabilities", type=Path, metavar="D", help="save 16-bit maps of the probabilities here")
    parser.add_argument("--data", metavar="LAYOUT", help="score on the test split of another set, such as CrackMap")
    parser.add_argument("--split-file", type=Path, metavar="FILE", help="score on the pictures that this file names")
    parser.add_argument("--show-dir", type=Path, help="save photograph, label and prediction side by side here")
    parser.add_argument("--show", action="store_true", help="show the same in a window")
    parser.add_argument("--wait-time", type=float, default=2, help="seconds for which --show holds a picture")
    parser.add_argument("--tta", action="store_true", help="average over flips")


def run(arguments: argparse.Namespace) -> None:
    from mmcrack.apis.config import set_layout
    from mmcrack.apis.test import test

    cfg = options.run_config(arguments)
    dataset = cfg.test_dataloader.dataset
    if arguments.data:
        set_layout(dataset, arguments.data, arguments.data_root)
        if arguments.crack_value is not None:
            dataset.crack_value = arguments.crack_value
        if not arguments.work_dir:  # so that the scores on the config's own set are kept
            cfg.work_dir = str(Path(cfg.work_dir, arguments.data))
    if arguments.split_file:
        dataset["split_file" if "layout" in dataset else "ann_file"] = str(arguments.split_file.resolve())
    test(
        cfg,
        arguments.checkpoint,
        arguments.out,
        arguments.show_dir,
        arguments.show,
        arguments.wait_time,
        arguments.tta,
        arguments.probabilities,
    )
    print(f"Scores: {Path(cfg.work_dir, 'test')}")
