"""What a YOLO data set says beside its labels: the names of the classes, and the splits."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import yaml

from mmcrack.errors import InputError, name_some
from mmcrack.labels.shapes import reading

NAME_LISTS = ("classes.txt", "obj.names")


def read_descriptions(files: Sequence[Path]) -> dict[Path, dict]:
    """Read the files that name the classes.

    `data.yaml` overrules any other, which may be left from an earlier version.
    """
    found = {}
    for path in files:
        with reading(path):
            if path.suffix.lower() in (".yaml", ".yml"):
                try:
                    document = yaml.safe_load(path.read_text("utf-8-sig"))
                except yaml.YAMLError as error:
                    raise ValueError(error) from None
                if isinstance(document, dict) and "names" in document:
                    found[path] = document
            elif path.name in NAME_LISTS:
                found[path] = {"names": [line.strip() for line in path.read_text("utf-8-sig").strip().splitlines()]}
    return {path: document for path, document in found.items() if path.stem.lower() == "data"} or found


def class_names(descriptions: dict[Path, dict]) -> dict[int, str]:
    """Return each class's name by its number. Files that disagree are refused."""
    versions = []
    for path, document in descriptions.items():
        with reading(path):
            listed = document["names"]
            numbered = listed.items() if isinstance(listed, dict) else enumerate(listed)
            versions.append({int(key): str(name) for key, name in numbered})
    if any(version != versions[0] for version in versions):
        raise InputError(f"{name_some(list(descriptions))} give the classes different names. Keep only the right file.")
    return versions[0] if versions else {}


def listed_splits(descriptions: dict[Path, dict], pictures: Sequence[Path]) -> dict[Path, str]:
    """Find the split of each picture that the descriptions put in exactly one, by its folder or in a list."""
    splits: dict[Path, set[str]] = {picture: set() for picture in pictures}
    for path, document in descriptions.items():
        for split in ("train", "val", "test"):
            with reading(path):
                entries = document.get(split) or []
                places = {
                    place
                    for entry in ([entries] if isinstance(entries, str) else entries)
                    for place in _places(entry, path)
                }
            for picture in pictures:
                # The paths were written on another machine, so only their ends can be compared.
                if {picture.parts[-2:], picture.parts[-3:-1], picture.parts[-2:-1], picture.parts[-1:]} & places:
                    splits[picture].add(split)
    return {picture: named.pop() for picture, named in splits.items() if len(named) == 1}


def _places(entry: str, description: Path) -> list[tuple[str, ...]]:
    """Return the last two names of a folder's path, or of each path in a list."""
    listing = description.parent / PureWindowsPath(entry).name
    lines = listing.read_text("utf-8-sig").splitlines() if listing.suffix == ".txt" and listing.is_file() else [entry]
    return [tuple(part for part in PureWindowsPath(line.strip()).parts if part != "..")[-2:] for line in lines]
