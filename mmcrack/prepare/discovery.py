"""Finding the labelled pictures in a folder, whatever tool labelled them."""

import base64
import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from mmcrack.datasets.layouts import is_prepared
from mmcrack.errors import InputError, name_some
from mmcrack.files import walk_files, write_bytes
from mmcrack.images import picture_suffixes
from mmcrack.labels.formats.coco import read_coco
from mmcrack.labels.formats.cvat import read_cvat
from mmcrack.labels.formats.labelme import read_labelme
from mmcrack.labels.formats.yolo import read_yolo
from mmcrack.labels.pairing import loose_stem, pair_by_stem
from mmcrack.labels.shapes import Annotation, reading, split_named
from mmcrack.prepare import yolo_folders
from mmcrack.prepare.splits import folder_split

FORMATS = ("labelme", "cvat", "coco", "yolo", "masks")
_JSON_KEYS = {"labelme": "shapes", "coco": "annotations"}  # the key that tells each format
_MASK_WORD = r"(^|[_ -])(masks?|labs?|labels?|gt|annotations?|ann|ground.?truths?)$"
_PICTURE_WORD = r"(^|[_ -])(images?|imgs?|photos?|pictures?|rgb)$"


@dataclass(frozen=True)
class Labelled:
    """A picture and its label."""

    picture: Path
    label: Path | Annotation  # a mask file, or shapes
    split: str | None = None  # if the labels name one


def discover(
    source: Path, chosen: str | None = None, scratch: Path | None = None
) -> tuple[str, list[Labelled], list[Path]]:
    """Search a folder. Returns the labels' format, the labelled pictures, and the pictures that have no label.

    Pictures that exist only inside a LabelMe file are written below `scratch`.
    """
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    root = source if source.is_dir() else source.parent
    files = list(walk_files(root, skip=is_prepared))
    pictures = [path for path in files if path.suffix.lower() in picture_suffixes()]
    documents = files if source.is_dir() else [source]
    find = _picture_finder(pictures)
    beside = {path.with_suffix(""): path for path in pictures}

    def find_beside(name: str, origin: Path) -> Path:
        """Find a LabelMe file's picture. After both were renamed, the file still holds the old name."""
        own = beside.get(origin.with_suffix(""))
        return find(name, origin) if own is None or PureWindowsPath(name).stem == own.stem else own

    def read_or_unpack(path: Path, document: dict) -> list[Annotation]:
        """Read a LabelMe file. If its picture is nowhere to be found, unpack the copy that the file holds."""
        if scratch and document.get("imageData") and path.with_suffix("") not in beside:
            unpacked = scratch / path.relative_to(root).with_suffix(
                PureWindowsPath(document.get("imagePath") or "").suffix or ".png"
            )
            with contextlib.suppress(InputError):
                return [read_labelme(path, document, find_beside)]
            write_bytes(unpacked, base64.b64decode(document["imageData"]))
            return [read_labelme(path, document, lambda *_: unpacked)]
        return [read_labelme(path, document, find_beside)]

    json_readers: dict[str, Callable[[Path, dict], list[Annotation]]] = {
        "labelme": read_or_unpack,
        "coco": lambda path, document: read_coco(path, document, find),
    }
    from_json = cache(lambda: _from_json(documents, json_readers, chosen))
    readers: dict[str, Callable[[], list[Labelled]]] = {
        "labelme": lambda: from_json()["labelme"],
        "cvat": lambda: _from_xml(documents, find),
        "coco": lambda: from_json()["coco"],
        "yolo": lambda: _from_yolo(documents, pictures, root),
        "masks": lambda: _from_masks(pictures, files, root) if source.is_dir() else [],
    }
    found = {name: items for name in ([chosen] if chosen else FORMATS[:-1]) if (items := readers[name]())}
    # Last, because annotation tools leave pictures with names like labels.jpg lying about.
    if not found and not chosen and (items := readers["masks"]()):
        found = {"masks": items}
    if not found:
        raise InputError(
            f"No labelled pictures were found in {source}. It should hold pictures with LabelMe or COCO .json files, "
            "a CVAT .xml file, YOLO .txt files under labels/, or masks under masks/ or named x_mask.png."
        )
    if len(found) > 1:
        raise InputError(f"{source} holds labels in several formats: {', '.join(found)}. Choose one with --format.")
    [(name, items)] = found.items()
    used = {item.picture for item in items}
    if len(used) < len(items):
        twice = [picture for picture in used if sum(item.picture == picture for item in items) > 1]
        raise InputError(f"These pictures are labelled more than once: {name_some(sorted(twice))}.")
    return (
        name,
        items,
        [path for path in pictures if path not in used and not _is_mask(path.relative_to(root)) and name != "masks"],
    )


def _with_suffix(files: Sequence[Path], suffix: str) -> list[Path]:
    return [path for path in files if path.suffix.lower() == suffix]


def _from_json(files: Sequence[Path], readers: Mapping[str, Callable], chosen: str | None) -> dict[str, list[Labelled]]:
    """Parse each JSON file once, and sort what they label by format. With a `chosen` format, the other is not read."""
    found: dict[str, list[Labelled]] = {name: [] for name in readers}
    for path in _with_suffix(files, ".json"):
        with reading(path):
            document = json.loads(path.read_bytes())
            fitting = [name for name, key in _JSON_KEYS.items() if isinstance(document, dict) and key in document]
            if name := next((name for name in fitting if chosen in (None, name)), None):
                found[name] += [Labelled(each.picture, each, each.split) for each in readers[name](path, document)]
    return found


def _from_xml(files: Sequence[Path], find: Callable) -> list[Labelled]:
    annotations = []
    for path in _with_suffix(files, ".xml"):
        with reading(path):
            root = ElementTree.parse(path).getroot()
            if root.tag == "annotations":
                annotations += read_cvat(path, root, find)
    return [Labelled(annotation.picture, annotation, annotation.split) for annotation in annotations]


def _from_yolo(files: Sequence[Path], pictures: Sequence[Path], root: Path) -> list[Labelled]:
    """Pair YOLO's text files with their pictures, and read them."""
    by_place = defaultdict(list)
    for path in pictures:
        by_place[_place(path, root)].append(path)
    texts = [path for path in _with_suffix(files, ".txt") if path.name not in yolo_folders.NAME_LISTS]
    if not any(_place(path, root) in by_place for path in texts):
        return []
    in_labels = [path for path in texts if "labels" in path.relative_to(root).parts]
    if orphans := [path for path in in_labels if _place(path, root) not in by_place]:
        raise InputError(f"No picture was found for {name_some(orphans)}.")
    descriptions = yolo_folders.read_descriptions(files)
    names, splits = yolo_folders.class_names(descriptions), yolo_folders.listed_splits(descriptions, pictures)
    items = []
    for path in texts:
        found = by_place[_place(path, root)]
        found = [picture for picture in found if not _is_mask(picture.relative_to(root))] or found
        if len(found) > 1:
            raise InputError(f"{path} could label any of {name_some(found)}. Keep only the photograph under that name.")
        if found:
            with reading(path):
                items.append(Labelled(found[0], read_yolo(path, found[0], names), splits.get(found[0])))
    return items


def _from_masks(pictures: Sequence[Path], files: Sequence[Path], root: Path) -> list[Labelled]:
    """Tell masks from pictures by their names and folders, and pair them."""
    if voc_masks := [path for path in pictures if "SegmentationClass" in path.parts]:  # as CVAT exports masks
        lists = [path for path in _with_suffix(files, ".txt") if "ImageSets" in path.parts and split_named(path.stem)]
        splits = {
            Path(line).name: split_named(path.stem)
            for path in lists
            for line in path.read_text("utf-8-sig").splitlines()
        }
        pairs = pair_by_stem([path for path in pictures if "JPEGImages" in path.parts], voc_masks)
        return [Labelled(picture, mask, splits.get(picture.stem)) for picture, mask in pairs]
    masks = {path for path in pictures if _is_mask(path.relative_to(root))}
    if not masks:  # x.png beside x.jpg
        photos = {path.with_suffix("") for path in pictures if path.suffix.lower() != ".png"}
        masks = {path for path in _with_suffix(pictures, ".png") if path.with_suffix("") in photos}
    by_folder: dict[tuple, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    for path in pictures if masks else []:
        by_folder[_place(path, root)[:-1]][path in masks].append(path)
    items = [Labelled(*pair) for group in by_folder.values() for pair in pair_by_stem(*group)]
    if items and (orphans := sorted(masks - {item.label for item in items})):
        raise InputError(f"No picture was found for {name_some(orphans)}.")
    return items


def _is_mask(path: Path) -> bool:
    """Say whether a path names a mask. The innermost name that says either way decides."""
    for part in reversed([*path.parent.parts, path.stem]):
        if re.search(_MASK_WORD, part.lower()):
            return True
        if part != path.stem and re.search(_PICTURE_WORD, part.lower()):
            return False
    return False


def _place(path: Path, root: Path) -> tuple[str, ...]:
    """Return the part of a path that a picture shares with its label.

    `train/images/a.jpg` and `train/labels/a.txt` both give (train, a).
    """
    folders = (
        re.sub(f"{_MASK_WORD}|{_PICTURE_WORD}", "", part.lower()) for part in path.relative_to(root).parent.parts
    )
    return (*filter(None, folders), path.stem)


def _picture_finder(pictures: Sequence[Path]) -> Callable[..., Path]:
    """Make a function that finds the picture which a label file names."""
    by_stem, folders = defaultdict(list), {path.parent for path in pictures}
    for path in pictures:
        by_stem[loose_stem(path)].append(path)

    def find(name: str, origin: Path, split: str | None = None) -> Path:
        """Find the picture whose path ends most like `name`, and then the nearest. Files may have been moved."""
        wanted = PureWindowsPath(name)  # which understands both kinds of slash
        candidates = by_stem[loose_stem(Path(wanted.name))] or by_stem[loose_stem(origin)]
        if origin.parent in folders and len(wanted.parts) == 1:  # it lies among its pictures, so not in another folder
            candidates = [path for path in candidates if origin.parent in path.parents]
        candidates = [path for path in candidates if split and folder_split(path) == split] or candidates
        ranks = [
            (_shared(path.parts[::-1], wanted.parts[::-1]), _shared(path.parts, origin.parts)) for path in candidates
        ]
        if not ranks or ranks.count(max(ranks)) > 1:
            raise InputError(f"{origin} labels {name}, but {len(candidates)} pictures of that name were found.")
        return candidates[ranks.index(max(ranks))]

    return find


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    same = [a.casefold() == b.casefold() for a, b in zip(first, second, strict=False)]
    return [*same, False].index(False)
