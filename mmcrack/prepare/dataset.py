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
from mmcrack.prepare.contact_sheet import contact_sheet, shown, thumbnail
from mmcrack.prepare.discovery import Labelled, discover
from mmcrack.prepare.duplicates import Fingerprint, fingerprint, related_pairs
from mmcrack.prepare.reviewed import read_reviewed
from mmcrack.prepare.splits import assign_splits, named_alike

_LARGEST_WHOLE_PX, _TILE_PX = 1280, 640


@dataclass(frozen=True)
class Choices:
    format: str | None = None
    classes: Sequence[str] = ()
    crack_value: CrackValue = None
    line_width: float = LINE_WIDTH_PX
    start_from: str = zoo.DEFAULT
    unlabelled: str | None = None  # what frames with no shapes are: `crack-free` or `skip`
    turned: str | None = None  # as in `Annotation`, where the labels do not say


@dataclass(frozen=True)
class _Checked:
    crack_px: int
    size: tuple[int, int]
    fingerprint: Fingerprint


def prepare(source: Path, out: Path, choices: Choices) -> dict:
    """Write the data set, all of it or none, and return its manifest."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    with tempfile.TemporaryDirectory() as unpacked:
        return _prepare(source, out, choices, Path(unpacked))


def _prepare(source: Path, out: Path, choices: Choices, unpacked: Path) -> dict:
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

    def check(item: Labelled) -> _Checked | InputError:
        try:
            image = read_image(item.picture)
            size = image.shape[1], image.shape[0]
            mask = _mask(item, size, choices)
        except InputError as error:
            return error
        return _Checked(int(np.count_nonzero(mask)), size, fingerprint(image))

    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), 4)) as pool:
        checked = raise_problems(list(tqdm(pool.map(check, items), "checking", len(items), False, disable=None)))
        if not any(item.crack_px for item in checked):
            raise InputError(f"All {len(items)} labels in {source} are empty: there is nothing to learn.")
        position = {item.picture: index for index, item in enumerate(items)}
        related = {(position[a], position[b]) for a, b in overlapping if a in position and b in position}
        related |= related_pairs([item.fingerprint for item in checked]) | named_alike(names)
        splits, groups = assign_splits(names, related, [item.split for item in items])
        stems = _unique_stems(names)
        manifest = dict(
            format_version=PREPARED_FORMAT,
            source_format=format_name,
            pictures=[
                dict(
                    source=name.as_posix(),
                    stem=stem,
                    split=split,
                    crack_px=item.crack_px,
                    total_px=item.size[0] * item.size[1],
                )
                for name, stem, split, item in zip(names, stems, splits, checked, strict=True)
            ],
            related=[group for group in groups if len(group) > 1],
            leaks=[group for group in groups if len({splits[index] for index in group}) > 1],
            unlabelled=[path.relative_to(root).as_posix() for path in unlabelled],
        )
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
            staged = Path(scratch, "data")

            def write(index: int) -> np.ndarray | None:
                item, stem, split = items[index], stems[index], splits[index]
                mask = _mask(item, checked[index].size, choices)
                _write_pair(staged, item.picture, mask, stem, split)
                is_shown = index in shown(len(items))
                return thumbnail(read_image(item.picture), mask, f"{split}: {stem}") if is_shown else None

            cells = [cell for cell in pool.map(write, range(len(items))) if cell is not None]
            write_image(staged / "contact_sheet.jpg", contact_sheet(cells))
            (staged / MANIFEST).write_text(json.dumps(manifest, indent=1))
            (staged / "config.py").write_text(finetune_config(out, choices.start_from))
            out.mkdir(exist_ok=True)
            for path in sorted(staged.iterdir(), key=lambda path: path.name == "config.py"):
                path.rename(out / path.name)
    return manifest


def _mark_cracks(items: list[Labelled], classes: Sequence[str]) -> None:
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


def _write_pair(folder: Path, picture: Path, mask: np.ndarray, stem: str, split: str) -> None:
    if split == "train" and max(mask.shape) > _LARGEST_WHOLE_PX:
        image = read_image(picture)
        for number, box in enumerate(_training_tiles(mask)):
            write_image(folder / "train_img" / f"{stem}.tile{number}.jpg", image[box], (cv2.IMWRITE_JPEG_QUALITY, 98))
            write_image(folder / "train_lab" / f"{stem}.tile{number}.png", mask[box])
    else:
        (folder / f"{split}_img").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(picture, folder / f"{split}_img" / (stem + picture.suffix))
        write_image(folder / f"{split}_lab" / f"{stem}.png", mask)


def _training_tiles(mask: np.ndarray) -> list[tuple[slice, slice]]:
    """Every tile with a crack, and as many without. Decoding a whole large photograph for each crop is too slow."""
    rows, columns = (np.linspace(0, side, -(-side // _TILE_PX) + 1).astype(int) for side in mask.shape)
    boxes = [np.s_[top:bottom, left:right] for top, bottom in pairwise(rows) for left, right in pairwise(columns)]
    cracked, sound = [box for box in boxes if mask[box].any()], [box for box in boxes if not mask[box].any()]
    return cracked + sound[:: max(len(sound) // max(len(cracked), 4), 1)]
