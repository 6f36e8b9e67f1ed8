"""Importing this lets a config inherit from a shipped one: `_base_ = "mmcrack::scrwkv_4l_tut.py"`.

MMEngine resolves `package::` only for a fixed list of packages, and offers no way to add one.
"""

from mmengine.config import Config

from mmcrack.shipped import CONFIG_DIR, find_shipped_config

_PREFIX = "mmcrack::"
_find_other_base = Config._get_cfg_path


def _find_base(base: str, filename: str) -> tuple[str, str | None]:
    if not base.startswith(_PREFIX):
        return _find_other_base(base, filename)
    name = base.removeprefix(_PREFIX)
    return str(CONFIG_DIR / name if (CONFIG_DIR / name).is_file() else find_shipped_config(name)), None


Config._get_cfg_path = staticmethod(_find_base)
