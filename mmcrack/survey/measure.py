"""`mmcrack measure`."""

import threading
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.files import IMAGE_SUFFIXES
from mmcrack.images import read_image
from mmcrack.labels import CrackValue, binarize, read_mask_pixels
from mmcrack.labels.checks import check_size_matches
from mmcrack.labels.masks import describe_values
from mmcrack.labels.pairing import loose_stem
from mmcrack.measure.cracks import measure_picture
from mmcrack.report.records import Record
from mmcrack.survey.claims import OUTPUT_FOLDERS, claiming
from mmcrack.survey.inputs import Input, find_inputs
from mmcrack.survey.pictures import picture_record
from mmcrack.survey.run import room_for, run_survey
from mmcrack.survey.settings import Settings

_WRITTEN = [folder for folder in OUTPUT_FOLDERS if folder != "masks"]


def measure_all(
    sources: Sequence[str], settings: Settings, photos: Path | None = None, crack_value: CrackValue = None
) -> list[Record]:
    """`photos` is a folder of the masks' photographs, under the same names, or one mask's photograph."""
    masks = find_inputs(sources, IMAGE_SUFFIXES)
    pictures = find_inputs([str(photos)], IMAGE_SUFFIXES) if photos else []
    by_stem: dict[str, list[Input]] = {}
    for photo in pictures:
        by_stem.setdefault(_key(photo), []).append(photo)

    def photo_of(item: Input) -> str:
        if photos and photos.is_file() and len(masks) == 1:
            return str(photos)
        matches = by_stem.get(_key(item), [])
        matches = [photo for photo in matches if photo.stem == item.stem] or matches
        if len(matches) != 1:
            raise InputError(f"{item.source} has {len(matches)} photographs of its name in {photos}, not one.")
        return matches[0].source

    def process(item: Input, stop: threading.Event) -> Record:
        pixels = read_mask_pixels(item.source, crack_value)
        with room_for(pixels.shape[0] * pixels.shape[1]):
            mask = binarize(pixels, item.source, crack_value, may_be_mostly_crack=bool(pixels.min() == pixels.max()))
            image = read_image(photo_of(item)) if photos else None
            if image is not None:
                check_size_matches("Its photograph", image.shape[1::-1], item.source, mask.shape[::-1])
            found = measure_picture(mask, image, settings.mm_per_px, settings.marker_mm)
            if image is None:
                image = cv2.cvtColor(mask * np.uint8(255), cv2.COLOR_GRAY2RGB)
            record = picture_record(item, image, found, settings)
            if crack_value is not None and not mask.any():
                record.message = f"No pixel has the crack value {crack_value}. It holds {describe_values(pixels)}."
            return record

    with claiming(settings.out, [Path(item.source) for item in masks + pictures], _WRITTEN):
        return run_survey(masks, process, settings, {"Masks": "Supplied by the user; no model was run"})


def _key(item: Input) -> str:
    path = Path(item.stem + ".png")
    return str(path.parent / loose_stem(path))
