"""The config that `prepare` writes."""

import pprint
from pathlib import Path

from mmcrack.shipped import find_config

RECIPES = {"open": "edge_finetune-open", "fast": "edge_finetune"}  # by the model that they start from
_HEADER = """\
# Fine-tunes a bundled model on the data set in this folder: mmcrack train config.py
# It inherits nothing, so it keeps working wherever mmcrack is installed. Edit it freely.
"""


def finetune_config(data_root: Path, start_from: str) -> str:
    """Return the text of a whole config that fine-tunes a bundled model on the data set at `data_root`."""
    from mmengine.config import Config  # slow to import, so only once the labels have passed their checks

    settings = Config.fromfile(find_config(RECIPES[start_from]), import_custom_modules=False).to_dict()
    for helper in ("binary_head", "flips_then_pack", "train_pipeline"):
        del settings[helper]
    for split in ("train", "val", "test"):
        settings[f"{split}_dataloader"]["dataset"]["data_root"] = "DATA_ROOT"
    body = "".join(f"{key} = {pprint.pformat(value, width=110, sort_dicts=False)}\n" for key, value in settings.items())
    # MMEngine fills in anything between double braces before Python sees the text.
    path = ascii(str(data_root.resolve())).replace("{", r"\x7b")
    return f"{_HEADER}data_root = {path}\n" + body.replace("'DATA_ROOT'", "data_root")
