"""The command `mmcrack list`."""

import argparse
import itertools

from mmcrack import zoo
from mmcrack.shipped import shipped_configs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing, since this command has no options."""


def run(arguments: argparse.Namespace) -> None:
    print("Bundled models, for `mmcrack predict --model NAME`:")
    for name, terms in zoo.TERMS.items():
        print(f"  {name}{' (default)' * (name == zoo.DEFAULT)}\n    {terms}\n    Card: {zoo.resolve(name, '.md')}")
    print("\nShipped configs, for `mmcrack train NAME`:")
    for folder, paths in itertools.groupby(shipped_configs().values(), lambda path: path.parent):
        print(f"  {folder}", *(f"    {path.stem}" for path in paths), sep="\n")
