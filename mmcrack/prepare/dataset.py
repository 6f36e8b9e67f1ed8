"""Reading, checking and writing a data set."""

import json
import shutil
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from mmcrack import zoo
from mmcrack.datasets.layouts import MANIFEST, PREPARED_FORMAT
from mmcrack.errors import InputError, name_some
from mmcrack.images import opened, orientation_of, read_image, turned, write_image
from mmcrack.inspection.store import STORE_NAME
from mmcrack.labels import CrackValue, read_mask
from mmcrack.labels.checks import check_size_matches, raise_problems
from mmcrack.labels.shapes import BACKGROUND, LINE_WIDTH_PX, Annotation, draw, reading
from mmcrack.prepare.config import finetune_config
from mmcrack.prepare.contact_sheet import captioned, contact_sheet, preview, shown
from mmcrack.prepare.discovery import Labelled, discover
from mmcrack.prepare.duplicates import Fingerprint, fingerprint, related_pairs
from mmcrack.prepare.reviewed import read_reviewed
from mmcrack.prepare.splits import assign_splits, named_alike

_LARGEST_WHOLE_PX, _TILE_PX = 1280, 640


@dataclass(frozen=True)
class Choices:
    """The options of `prepare`. docs/own-labels.md describes them."""

    format: str | None = None
    classes: Sequence[str] = ()
    crack_value: CrackValue = None
    line_width: float = LINE_WIDTH_PX
    start_from: str = zoo.DEFAULT
    unlabelled: str | None = None  # what frames with no shapes are: `crack-free` or `skip`
    turned: str | None = None  # as in `Annotation`, where the labels do not say


@dataclass(frozen=True)
class _Checked:
    """What is kept of a picture and its label once they have been read and found usable."""

    crack_px: int
    total_px: int
    fingerprint: Fingerprint
    preview: np.ndarray | None  # for the contact sheet


@dataclass(frozen=True)
class _Labels:
    """All the labels of a source."""

    format: str
    items: list[Labelled]
    names: list[Path]  # each item's picture, relative to the source
    overlapping: set[tuple[int, int]]  # the pairs of items that are known to show the same place
    unlabelled: list[str]  # the pictures that are left out


def prepare(source: Path, out: Path, choices: Choices) -> dict:
    """Write the data set, all of it or none, and return its manifest."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    with tempfile.TemporaryDirectory() as unpacked:
        labels = _find_labels(source, choices, Path(unpacked))
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
            checked = _check_and_stage(labels.items, choices, Path(scratch))
            if not any(item.crack_px for item in checked):
                raise InputError(f"All {len(checked)} labels in {source} are empty: there is nothing to learn.")
            manifest, data = _manifest(labels, checked), Path(scratch, "data")
            cells = []
            for index, picture in enumerate(manifest["pictures"]):
                _place_pair(
                    labels.items[index].picture, Path(scratch, str(index)), data, picture["stem"], picture["split"]
                )
                if (small := checked[index].preview) is not None:
                    cells.append(captioned(small, f"{picture['split']}: {picture['stem']}"))
            write_image(data / "contact_sheet.jpg", contact_sheet(cells))
            (data / MANIFEST).write_text(json.dumps(manifest, indent=1))
            (data / "config.py").write_text(finetune_config(out, choices.start_from))
            out.mkdir(exist_ok=True)
            for path in sorted(data.iterdir(), key=lambda path: path.name == "config.py"):
                path.rename(out / path.name)
    return manifest


def _find_labels(source: Path, choices: Choices, unpacked: Path) -> _Labels:
    """Find the labelled pictures. Those that exist only inside a label file are written to `unpacked`."""
    root = source if source.is_dir() else source.parent
    overlapping: list[list[Path]] = []
    if (source / STORE_NAME).is_file() and not choices.format:
        annotations, unlabelled, overlapping = read_reviewed(source)
        format_name, items = "reviewed", [Labelled(annotation.picture, annotation) for annotation in annotations]
    else:
        format_name, items, unlabelled = discover(source, choices.format, unpacked)
    unfinished = [item.picture for item in items if isinstance(item.label, Annotation) and not item.label.is_finished]
    if unfinished and not choices.unlabelled:
        raise InputError(
            f"{len(unfinished)} of the {len(items)} frames have no shapes: {name_some(unfinished, 3)}. If someone has "
            "checked that they show no crack, give --unlabelled crack-free. If not, give --unlabelled skip."
        )
    if choices.unlabelled == "skip":
        skipped = set(unfinished)
        items, unlabelled = [item for item in items if item.picture not in skipped], unlabelled + unfinished
    _mark_cracks(items, choices.classes)
    names = [item.picture.relative_to(unpacked if unpacked in item.picture.parents else root) for item in items]
    position = {item.picture: index for index, item in enumerate(items)}
    pairs = {(position[a], position[b]) for a, b in overlapping if a in position and b in position}
    return _Labels(format_name, items, names, pairs, [path.relative_to(root).as_posix() for path in unlabelled])


def _check_and_stage(items: Sequence[Labelled], choices: Choices, scratch: Path) -> list[_Checked]:
    """Read each picture and label once, and write the mask and any training tiles to a numbered folder in `scratch`."""

    def check(index: int) -> _Checked | InputError:
        try:
            image = read_image(items[index].picture)
            mask = _mask(items[index], (image.shape[1], image.shape[0]), choices)
        except InputError as error:
            return error
        folder = scratch / str(index)
        write_image(folder / "mask.png", mask)
        # The split depends on all the other pictures, so tiles are cut now in case this one is trained on.
        for number, box in enumerate(_training_tiles(mask) if max(mask.shape) > _LARGEST_WHOLE_PX else ()):
            write_image(folder / f"tile{number}.jpg", image[box], (cv2.IMWRITE_JPEG_QUALITY, 98))
            write_image(folder / f"tile{number}.png", mask[box])
        small = preview(image, mask) if index in shown(len(items)) else None
        return _Checked(int(np.count_nonzero(mask)), mask.size, fingerprint(image), small)

    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), 4)) as pool:
        outcomes = pool.map(check, range(len(items)))
        return raise_problems(list(tqdm(outcomes, "checking", len(items), False, disable=None)))


def _manifest(labels: _Labels, checked: Sequence[_Checked]) -> dict:
    """Choose each picture's split and file name, and return the contents of `dataset.json`."""
    names = labels.names
    related = labels.overlapping | related_pairs([item.fingerprint for item in checked]) | named_alike(names)
    splits, groups = assign_splits(names, related, [item.split for item in labels.items])
    return dict(
        format_version=PREPARED_FORMAT,
        source_format=labels.format,
        pictures=[
            dict(source=name.as_posix(), stem=stem, split=split, crack_px=item.crack_px, total_px=item.total_px)
            for name, stem, split, item in zip(names, _unique_stems(names), splits, checked, strict=True)
        ],
        related=[group for group in groups if len(group) > 1],
        leaks=[group for group in groups if len({splits[index] for index in group}) > 1],
        unlabelled=labels.unlabelled,
    )


def _mark_cracks(items: list[Labelled], classes: Sequence[str]) -> None:
    """Set `is_crack` on each shape by its class. If there are several classes, the user must name the cracks'."""
    shapes = [shape for item in items if isinstance(item.label, Annotation) for shape in item.label.shapes]
    found = Counter(_plain(shape.label) for shape in shapes if shape.label != BACKGROUND)
    wanted = {_plain(name) for name in classes}
    if (len(found) > 1 and not wanted) or not wanted <= set(found):
        listed = ", ".join(f"{name} ({count})" for name, count in found.most_common()) or "none, since they are masks"
        raise InputError(f"The labels' classes are: {listed}. Say which are cracks with --crack-class.")
    for shape in shapes:
        shape.is_crack = _plain(shape.label) in (wanted or found)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _mask(item: Labelled, size: tuple[int, int], choices: Choices) -> np.ndarray:
    """Read or draw the mask of a picture whose upright size is `size` (width, height)."""
    label = item.label
    if isinstance(label, Path):
        mask = read_mask(label, choices.crack_value)
        check_size_matches(item.picture, size, label, mask.shape[::-1])
        return mask
    with opened(item.picture) as stored:
        stored_size, orientation = stored.size, orientation_of(stored)
    with reading(label.origin):
        # Some tools ignore a photograph's rotation tag. The size that they record gives them away.
        if not label.size == stored_size != size:
            check_size_matches(item.picture, size, label.origin, label.size or size)
        elif label.shapes and not (label.turned or choices.turned):
            raise InputError(
                f"{item.picture.name} has a rotation tag, and {label.origin} gives the size of the unturned picture. "
                "Give --rotated-labels stretched if the labels come from Label Studio, or --rotated-labels stored if "
                "the tool showed the picture on its side. Then check the contact sheet."
            )
        elif (label.turned or choices.turned) == "stored":
            return np.asarray(turned(Image.fromarray(draw(label, stored_size, choices.line_width)), orientation))
        mask = draw(label, size, choices.line_width)
    if any(shape.is_crack for shape in label.shapes) and not mask.any():
        raise InputError(f"The shapes for {item.picture.name} in {label.origin} cover no pixel of it.")
    return mask


def _unique_stems(names: Sequence[Path]) -> list[str]:
    uses = Counter(name.stem.casefold() for name in names)
    return [
        name.stem if uses[name.stem.casefold()] == 1 else f"{name.stem}.{index}" for index, name in enumerate(names)
    ]


def _place_pair(picture: Path, staged: Path, data: Path, stem: str, split: str) -> None:
    """Put a picture and its staged mask into their split's folders. A large training picture goes in as tiles."""
    pictures, masks = data / f"{split}_img", data / f"{split}_lab"
    for folder in (pictures, masks):
        folder.mkdir(parents=True, exist_ok=True)
    if split == "train" and (tiles := list(staged.glob("tile*"))):
        for tile in tiles:
            tile.rename((pictures if tile.suffix == ".jpg" else masks) / f"{stem}.{tile.name}")
    else:
        shutil.copyfile(picture, pictures / (stem + picture.suffix))
        (staged / "mask.png").rename(masks / f"{stem}.png")


def _training_tiles(mask: np.ndarray) -> list[tuple[slice, slice]]:
    """Choose every tile with a crack, and as many without.

    Decoding a whole large photograph for each crop would be too slow.
    """
    rows, columns = (np.linspace(0, side, -(-side // _TILE_PX) + 1).astype(int) for side in mask.shape)
    boxes = [np.s_[top:bottom, left:right] for top, bottom in pairwise(rows) for left, right in pairwise(columns)]
    cracked, empty = [box for box in boxes if mask[box].any()], [box for box in boxes if not mask[box].any()]
    return cracked + empty[:: max(len(empty) // max(len(cracked), 4), 1)]
