"""The configs that ship with the package."""

import difflib
from pathlib import Path

from mmcrack.errors import InputError

_PACKAGE = Path(__file__).parent
# Inside the package in a wheel, and beside it in a checkout.
CONFIG_DIR = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def shipped_configs() -> dict[str, Path]:
    paths = sorted(CONFIG_DIR.glob("[!_]*/**/*.py"))
    return {path.stem: path for path in paths}


def find_config(name_or_path: str | Path) -> Path:
    path, shipped = Path(name_or_path), shipped_configs()
    if path.is_file():
        return path
    name = str(name_or_path).removesuffix(".py")
    if name in shipped:
        return shipped[name]
    close = difflib.get_close_matches(path.stem, shipped, n=1)
    hint = f"Did you mean {close[0]}?" if close else "`mmcrack list` shows them."
    raise InputError(f"{name_or_path} is neither a file nor a shipped config. {hint}")
