"""Options that several commands share."""

import argparse
import contextlib
import math
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmcrack.errors import InputError

if TYPE_CHECKING:
    from mmengine.config import Config


def quoted(path: str | Path) -> str:
    """Quote a path as the user's shell takes it. Windows' cmd.exe knows only double quotes."""
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def positive_int(text: str) -> int:
    if int(text) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return int(text)


def positive_float(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is not a number above 0, written like 0.2, with no unit")


def probability(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to below 1")
    return float(text)


def grey_or_rgb(text: str) -> int | tuple[int, ...]:
    values = tuple(int(value) for value in text.split(","))
    if len(values) not in (1, 3):
        raise argparse.ArgumentTypeError(f"{text} is neither one grey level nor R,G,B")
    return values[0] if len(values) == 1 else values


def add_crack_value(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--crack-value",
        type=grey_or_rgb,
        metavar="V",
        help="grey level or R,G,B of the cracks in ambiguous masks",
    )


def add_cfg_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="override settings of the config"
    )


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the name of a shipped config")
    add_cfg_options(parser)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--work-dir", type=Path, help="where logs and results go (default: work_dirs/CONFIG)")
    parser.add_argument("--data-root", type=Path, help="the folder of the data set (default: data/NAME)")
    add_crack_value(parser)
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    parser.add_argument("--local-rank", "--local_rank", type=int, default=0, help=argparse.SUPPRESS)


def cfg_options(arguments: argparse.Namespace) -> dict[str, Any]:
    from mmengine.config import DictAction

    if malformed := [option for option in arguments.cfg_options if "=" not in option]:
        raise InputError(f"--cfg-options takes KEY=VALUE, not {malformed[0]}.")
    parsed = argparse.Namespace(options=None)
    DictAction([], "options")(argparse.ArgumentParser(), parsed, arguments.cfg_options)
    return parsed.options


def run_config(arguments: argparse.Namespace) -> "Config":
    """Load the config of a command that has `add_config` and `add_run_options`."""
    from mmcrack.apis.config import datasets_of, load_config

    os.environ.setdefault("LOCAL_RANK", str(arguments.local_rank))
    cfg = load_config(arguments.config, cfg_options(arguments), arguments.data_root)
    cfg.launcher = arguments.launcher
    if arguments.work_dir:
        cfg.work_dir = str(arguments.work_dir)
    if arguments.crack_value is not None:
        for dataset in datasets_of(cfg):
            if "layout" in dataset:
                dataset.crack_value = arguments.crack_value
    return cfg
