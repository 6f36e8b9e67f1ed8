"""The command `mmcrack table`."""

import argparse
from pathlib import Path

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("configs", nargs="+", metavar="CONFIG", help="a row each: files, or names of shipped configs")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the runs and the table")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="(default: 0 1 2)")
    parser.add_argument(
        "--recipe", metavar="CONFIG", help="take everything but the model and its loss from this config"
    )
    parser.add_argument("--data", metavar="LAYOUT", help="the data set, such as DeepCrack or prepared")
    parser.add_argument("--data-root", type=Path, help="its folder (default: data/LAYOUT)")
    parser.add_argument("--steps", type=options.positive_int, help="the training budget of each run")
    parser.add_argument("--split", choices=["test", "val"], default="test", help="the split to score")
    parser.add_argument("--amp", action="store_true", help="train in mixed precision")
    options.add_cfg_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from mmcrack.apis.table import Plan, run_table

    shared = {
        name: getattr(arguments, name) for name in ("out", "recipe", "data", "data_root", "steps", "split", "amp")
    }
    plan = Plan(seeds=list(dict.fromkeys(arguments.seeds)), options=options.cfg_options(arguments), **shared)
    rows = run_table(arguments.configs, plan)
    print((arguments.out / "table.md").read_text("utf-8"))
    return int(any(row["problem"] for row in rows))
