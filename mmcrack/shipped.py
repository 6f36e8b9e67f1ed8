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
    """Return a config file's path as it is, or the path of the shipped config of that name."""
    return Path(name_or_path) if Path(name_or_path).is_file() else find_shipped_config(str(name_or_path))


def find_shipped_config(name: str) -> Path:
    shipped = shipped_configs()
    if path := shipped.get(name.removesuffix(".py")):
        return path
    close = difflib.get_close_matches(Path(name).stem, shipped, n=1)
    hint = f"Did you mean {close[0]}?" if close else "`mmcrack list` shows them."
    raise InputError(f"{name} is neither a file nor a shipped config. {hint}")
