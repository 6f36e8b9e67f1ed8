"""Photographs, and masks that come from elsewhere, as inputs of a run."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.files import bytes_digest, file_digest
from mmcrack.images import encode_image, read_picture, unread_pages, write_image
from mmcrack.inference.predictor import Predictor
from mmcrack.inspection.records import InputRecord, View
from mmcrack.inspection.views import RunContext, TracedView
from mmcrack.labels import CrackValue, binarize, read_mask_pixels
from mmcrack.labels.checks import check_size_matches
from mmcrack.labels.masks import describe_values
from mmcrack.labels.pairing import loose_stem
from mmcrack.pixel_values import fill_missing
from mmcrack.sources.discovery import Input
from mmcrack.sources.photo import bare_copy, pixel_count, read_shot


def inspect_photo(
    item: Input, context: RunContext, predictor: Predictor, labelme: bool
) -> tuple[InputRecord, list[TracedView]]:
    """Find and measure the cracks of one photograph."""
    record = InputRecord(item.name, "picture")
    with context.scheduler.limit_memory(pixel_count(item.source)):
        view, image, valid = _open_photo(item, Path(item.source), context)
        found, mask = context.detect(view, image, predictor, valid)
        context.on_view(*found, image)
        if labelme and not _write_for_labelme(item, image, mask, context.store.folder / "labelme"):
            record.message = "A LabelMe file of this name was there already. It may hold corrections, so it is kept."
    return record, [found]


def inspect_mask(
    item: Input, context: RunContext, photo: Path | None, crack_value: CrackValue
) -> tuple[InputRecord, list[TracedView]]:
    """Measure the cracks of one mask, on its photograph if it has one."""
    record, path = InputRecord(item.name, "picture"), Path(item.source)
    with context.scheduler.limit_memory(pixel_count(path)):
        pixels = read_mask_pixels(path, crack_value)
        mask = binarize(pixels, item.source, crack_value, may_be_mostly_crack=bool(pixels.min() == pixels.max()))
        if photo:
            view, image, _ = _open_photo(item, photo, context)
            check_size_matches("Its photograph", image.shape[1::-1], item.source, mask.shape[::-1])
        else:
            view = context.new_view(item.name, item.stem, file_digest(path), mask.shape)
            view.files["picture"] = context.write(f"pictures/{item.stem}.png", encode_image(mask, ".png"))
            image = cv2.cvtColor(mask * np.uint8(255), cv2.COLOR_GRAY2RGB)
        context.note_supplied(view, path, photo is not None)
        found, mask = context.measure(view, image if photo else None, mask)
        context.on_view(*found, image)
        if crack_value is not None and not mask.any():
            record.message = f"No pixel has the crack value {crack_value}. It holds {describe_values(pixels)}."
    return record, [found]


class PhotoFinder:
    """Finds the photograph of a mask, by their names."""

    def __init__(self, photos: Sequence[Input], place: Path) -> None:
        self.place = place
        self.by_stem: dict[str, list[Input]] = {}
        for photo in photos:
            self.by_stem.setdefault(self._key(photo), []).append(photo)

    def photo_of(self, mask: Input) -> Input:
        """Return the mask's photograph. Raise an `InputError` unless there is exactly one."""
        matches = self.by_stem.get(self._key(mask), [])
        matches = [photo for photo in matches if photo.stem == mask.stem] or matches
        if len(matches) != 1:
            raise InputError(f"{mask.source} has {len(matches)} photographs of its name in {self.place}, not one.")
        return matches[0]

    @staticmethod
    def _key(item: Input) -> str:
        path = Path(item.stem + ".png")
        return str(path.parent / loose_stem(path))


def _open_photo(item: Input, path: Path, context: RunContext) -> tuple[View, np.ndarray, np.ndarray | None]:
    """Read a photograph, and write a copy without its metadata to the results folder.

    Return its view, its RGB pixels, and the mask of the pixels that hold data, as `read_picture` gives it.
    """
    image, valid = read_picture(path)
    image = image if valid is None else fill_missing(image, valid)[0]
    suffix, copy = bare_copy(path.read_bytes(), image)
    # The copy's digest does not change when someone only edits the photograph's tags.
    view = context.new_view(item.name, item.stem, bytes_digest(copy), image.shape)
    view.shot, view.files["picture"] = read_shot(path), context.write(f"pictures/{item.stem}{suffix}", copy)
    if valid is not None:
        view.surface_px = int(np.count_nonzero(valid))
    view.message = item.unusable_grid
    if pages := unread_pages(path):
        view.message += f" It holds {pages} more pages, which were not read. Save each as a file of its own."
    return view, image, valid


def _write_for_labelme(item: Input, image: np.ndarray, mask: np.ndarray, folder: Path) -> bool:
    """Write a LabelMe file, and beside it the photograph, upright and in a format that LabelMe opens.

    Return False, and write nothing, if the LabelMe file exists already.
    """
    from mmcrack.labels.formats.labelme import write_labelme

    shapes, picture = folder / f"{item.stem}.json", folder / f"{item.stem}.png"
    if shapes.exists():
        return False
    write_image(picture, image)
    write_labelme(shapes, mask, picture.name)
    return True
