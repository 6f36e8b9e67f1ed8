"""The `mmcrack` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from mmcrack import __version__
from mmcrack.errors import InputError
from mmcrack.sources.addresses import public_name

COMMANDS = {
    "predict": "find and measure cracks in photos, videos, streams and orthomosaics",
    "measure": "measure the cracks in masks from anywhere",
    "review": "accept, reject and correct the cracks of a results folder, in the browser",
    "compare": "say what has changed between two inspections",
    "report": "write a results folder's tables and page again, with another scale, other classes or exports",
    "marker": "make a scale marker to print",
    "list": "show the bundled models and shipped configs",
    "prepare": "turn your own labels into a checked data set, with a config that fine-tunes on it",
    "train": "train a model from a config",
    "test": "score a checkpoint on a test split",
    "table": "train and test several configs with several seeds, into one table",
    "export": "turn a checkpoint into one ONNX file",
    "flops": "count a model's parameters and multiply-adds",
    "score": "score a folder of predictions against a folder of labels",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Report a wrong call. The message quotes arguments, so any password is first cut from an address."""
        super().error(" ".join(public_name(word.lstrip("'")) if "://" in word else word for word in message.split(" ")))


@contextmanager
def _explaining_missing_packages(parser: argparse.ArgumentParser) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        parser.exit(2, f"mmcrack: error: {error}. This command needs the full install: `pip install .` in a clone.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 when all went well, 1 when some inputs failed, 2 for a wrong call, and 130 on Ctrl-C."""
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        print("mmcrack: interrupted", file=sys.stderr)
        return 130


def _run(argv: Sequence[str]) -> int:
    parser = _Parser("mmcrack", description="Find and measure cracks, and train models that do.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if argv[:1] == [name]:  # importing only the one asked for keeps start-up short
            with _explaining_missing_packages(parser):
                module = importlib.import_module(f"mmcrack.cli.{name}")
            module.add_arguments(command)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file names need not fit the terminal's encoding
    try:
        with _explaining_missing_packages(parser):
            return module.run(arguments) or 0
    except (InputError, OSError) as error:
        print(f"mmcrack {arguments.command}: error: {error}", file=sys.stderr)
        return 2
