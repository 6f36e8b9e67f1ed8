"""The command `mmcrack flops`."""

import argparse
import contextlib
import dataclasses
import json
import sys

from mmcrack.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    parser.add_argument(
        "--shape", type=options.positive_int, nargs="+", default=[512], metavar="N", help="height and width"
    )
    parser.add_argument("--depth", type=options.positive_int, default=3, help="levels of modules in the table")
    parser.add_argument("--json", action="store_true", help="print JSON: params, macs, and the same by module")


def run(arguments: argparse.Namespace) -> None:
    height, width = arguments.shape[0], arguments.shape[-1]
    with contextlib.redirect_stdout(sys.stderr):
        from mmcrack.apis.complexity import complexity
        from mmcrack.apis.config import load_config

        costs = complexity(load_config(arguments.config, options.cfg_options(arguments)), (height, width))
    total = costs.pop("")
    smallest = 0 if arguments.json else total.params / 500
    modules = {
        name: cost
        for name, cost in costs.items()
        if name.count(".") < arguments.depth and (cost.params > smallest or "." not in name)
    }
    if arguments.json:
        print(json.dumps(dataclasses.asdict(total) | {"modules": modules}, default=dataclasses.asdict))
        return
    print(f"{'module':<44}{'parameters':>12}{'GMAC':>9}")
    for name, cost in (modules | {"total": total}).items():
        print(f"{'  ' * name.count('.') + name.rpartition('.')[2]:<44}{cost.params:>12,}{cost.macs / 1e9:>9.2f}")
    print(f"GMAC: billions of multiply-adds for one {height} x {width} picture. Papers often call them GFLOPs.")
