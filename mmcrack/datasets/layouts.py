"""The public data sets, as their authors lay them out, and their fixed splits."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from mmcrack.errors import InputError, name_some
from mmcrack.files import read_text
from mmcrack.images import list_images
from mmcrack.labels import pair_by_stem

MANIFEST, PREPARED_FORMAT = "dataset.json", 1
SPLITS = ("train", "val", "test", "trainval")
SHARES = {"train": 7, "test": 2, "val": 1}  # for sets that come with no split


@dataclass(frozen=True)
class Layout:
    """Where a data set keeps its files.

    Attributes:
        folders: picture and mask folder of each part that the authors give: `train`, `val` and `test`, or
            `all` where they give no split.
        photograph: a pattern whose match, at the start of a stem, names the photograph it was cut from.
    """

    source: str
    folders: Mapping[str, tuple[str, str]]
    photograph: str = r".*"


def _img_and_lab(*parts: str) -> dict[str, tuple[str, str]]:
    return {part: (f"{part}_img", f"{part}_lab") for part in parts}


LAYOUTS = {
    "TUT": Layout("https://github.com/Karl1109/TUT", _img_and_lab("train", "val", "test")),
    "DeepCrack": Layout("https://github.com/yhlleo/DeepCrack", _img_and_lab("train", "test"), r"[^-]*"),
    "Crack500": Layout(
        "https://github.com/fyangneil/pavement-crack-detection",
        {part: (f"{part}crop", f"{part}crop") for part in ("train", "val", "test")},
    ),
    "CrackMap": Layout("https://github.com/ikatsamenis/CrackMap", {"all": ("images", "masks")}, r"[^ ]*"),
    "CrackLS315": Layout("https://github.com/qinnzou/DeepCrack", {"all": ("CrackLS315", "CrackLS315_gt")}, r"[^-]*"),
    "CRKWH100": Layout("https://github.com/qinnzou/DeepCrack", {"all": ("CRKWH100", "CRKWH100_gt")}, r"[^-]*"),
    "prepared": Layout("`mmcrack prepare`", _img_and_lab("train", "val", "test")),
    "CrackSC": Layout("https://github.com/jonguo111/Transformer-Crack", {"all": ("image", "label")}),
}


def hashed_split(photograph: str, shares: Mapping[str, int]) -> str:
    """Choose the split of a photograph from its name alone, so that it is the same on every machine."""
    slots = [split for split, share in shares.items() for _ in range(share)]
    digest = hashlib.sha256(photograph.encode(errors="surrogateescape")).digest()
    return slots[int.from_bytes(digest[:8], "big") % len(slots)]


def is_prepared(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / "contact_sheet.jpg").is_file()


def find_pairs(name: str, root: Path, split: str) -> list[tuple[Path, Path]]:
    """Find the (picture, mask) files of one split of the data set `name` under `root`."""
    layout = _layout(name, root)
    if split not in SPLITS:
        raise InputError(f"No split is called {split}. Choose from {', '.join(SPLITS)}.")
    if split == "trainval":
        return find_pairs(name, root, "train") + find_pairs(name, root, "val")
    if "all" in layout.folders:
        part, shares = "all", SHARES
    elif split != "test" and "val" not in layout.folders:
        part, shares = "train", {"train": 7, "val": 1}
    else:
        part, shares = split, {split: 1}
    pairs = [
        (picture, mask)
        for picture, mask in _read_part(name, root, part)
        if hashed_split(re.findall(layout.photograph, picture.stem)[0], shares) == split
    ]
    if not pairs:
        raise InputError(f"{root} has too few photographs: none falls in the {split} split.")
    return pairs


def find_listed_pairs(name: str, root: Path, split_file: Path) -> list[tuple[Path, Path]]:
    """Find the (picture, mask) files that a text file names, in any part of the data set.

    A line is a picture's stem, name or path, and may go on to name its mask. The file may lie in `root`.
    """
    parts = [part for part, folders in _layout(name, root).folders.items() if (root / folders[0]).is_dir()]
    known = defaultdict(list)
    for part in parts or LAYOUTS[name].folders:
        for picture, mask in _read_part(name, root, part):
            for key in {picture.stem, picture.name, f"{picture.parent.name}/{picture.name}"}:
                known[unicodedata.normalize("NFC", key)].append((picture, mask))
    split_file = split_file if split_file.exists() else root / split_file
    lines = [line.strip() for line in unicodedata.normalize("NFC", read_text(split_file)).splitlines()]
    found = {line: _look_up(line, known) for line in lines if line}
    if unknown := [line for line, pairs in found.items() if not pairs]:
        raise InputError(f"{split_file} names pictures that {root} does not have: {name_some(unknown)}.")
    if doubtful := [line for line, pairs in found.items() if len(pairs) > 1]:
        raise InputError(f"In {split_file}, {name_some(doubtful)} could each be several pictures. Add their folders.")
    if not found:
        raise InputError(f"{split_file} names no pictures.")
    return sorted({pairs[0] for pairs in found.values()})


def _look_up(line: str, known: Mapping[str, list[tuple[Path, Path]]]) -> list[tuple[Path, Path]]:
    """Find the pairs that a line could mean. Names may hold spaces, so the whole line is tried first."""
    for text in (line, re.split(r"[\s,]", line)[0]):
        path = PureWindowsPath(text)  # which takes either kind of slash
        for key in (f"{path.parent.name}/{path.name}", path.name, path.stem):
            if key in known:
                return known[key]
    return []


def _layout(name: str, root: Path) -> Layout:
    if name not in LAYOUTS:
        raise InputError(f"No data set layout is called {name}. Choose from {', '.join(LAYOUTS)}.")
    if is_prepared(root) and json.loads((root / MANIFEST).read_bytes())["format_version"] > PREPARED_FORMAT:
        raise InputError(f"{root} was prepared by a later mmcrack. Upgrade to open it.")
    return LAYOUTS[name]


def _read_part(name: str, root: Path, part: str) -> list[tuple[Path, Path]]:
    """Pair the pictures and masks of one part of a data set, such as `train`."""
    folders = [root / folder for folder in LAYOUTS[name].folders[part]]
    pictures, masks = (list_images(folder) if folder.is_dir() else [] for folder in folders)
    if folders[0] == folders[1]:
        masks = [path for path in masks if path.suffix.lower() == ".png"]
        pictures = sorted(set(pictures) - set(masks))
    for folder, files in zip(folders, (pictures, masks), strict=True):
        if not files:
            state = "holds no pictures" if folder.is_dir() else "is missing"
            raise InputError(f"{folder} {state}.\n{_describe(name, root)}")
    return pair_by_stem(pictures, masks)


def _describe(name: str, root: Path) -> str:
    lines = [f"The {name} data set is expected like this:", f"  {root}/"]
    for pictures, masks in LAYOUTS[name].folders.values():
        lines += [f"    {pictures}/x.jpg", f"    {masks}/x.png"]
    lines.append(f"Get it from {LAYOUTS[name].source}, or say where it is with --data-root.")
    return "\n".join(lines)
