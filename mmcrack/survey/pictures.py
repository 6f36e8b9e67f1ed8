"""The outputs for one still picture."""

from pathlib import Path

import cv2
import numpy as np

from mmcrack.images import shrink, write_image
from mmcrack.measure.cracks import NO_MARKER, Measurement
from mmcrack.report.overlays import draw_overlay
from mmcrack.report.records import Record, crack_row, totals
from mmcrack.survey.inputs import Input
from mmcrack.survey.settings import Settings

PREVIEW_PX = 1400
_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 88)


def picture_record(item: Input, image: np.ndarray, found: Measurement, settings: Settings) -> Record:
    """Write the overlay and the report's pictures, and describe the result."""
    return Record(
        item.name,
        "picture",
        message=NO_MARKER if settings.marker_mm and found.scale is None else "",
        width=image.shape[1],
        height=image.shape[0],
        scale=found.scale.description if found.scale else "",
        totals=totals(found.cracks, found.mask.size, found.scale is not None),
        cracks=[crack_row(crack, settings.width_classes) for crack in found.cracks],
        files=write_views(item.stem, image, found, settings),
    )


def write_views(
    stem: str, image: np.ndarray, found: Measurement, settings: Settings, folder: str = "overlays"
) -> dict[str, str]:
    """The overlay at full size, and the photograph and overlay at a size that keeps the report light."""
    classes, zoom = settings.classes(found.scale), min(PREVIEW_PX / max(image.shape[:2]), 1)
    files = {"overlay": f"{folder}/{stem}.jpg", "photo": f"previews/{stem}.photo.jpg"}
    write_jpeg(settings.out / files["overlay"], draw_overlay(image, found.cracks, classes, found.mask))
    files["preview"] = files["overlay"]
    if zoom < 1:
        image, files["preview"] = shrink(image, PREVIEW_PX), f"previews/{stem}.cracks.jpg"
        write_jpeg(settings.out / files["preview"], draw_overlay(image, found.cracks, classes, found.mask, zoom))
    write_jpeg(settings.out / files["photo"], image)
    return files


def write_jpeg(path: Path, image: np.ndarray) -> None:
    write_image(path, image, _QUALITY)
