"""The picture files of the report: for each view an overlay, a preview, and a close-up of each crack."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mmcrack.files import write_bytes
from mmcrack.images import encode_image, read_image, shrink
from mmcrack.inspection.pictures import Picture
from mmcrack.inspection.pixels import open_pixels
from mmcrack.inspection.records import View, digest_of
from mmcrack.inspection.store import Store
from mmcrack.measure.cracks import Crack
from mmcrack.report.overlays import draw_cracks, draw_numbers

PREVIEW_PX = 900
MOST_CLOSE_UPS = 2000  # for one picture, widest first
_CLOSE_UP_PX = 256
_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 88)


class CloseUp(NamedTuple):
    """A square round a crack's widest place. Its file is named by the place, so it is only ever made once."""

    file: str
    left: int
    top: int
    side: int


def close_up(view: View, crack: Crack) -> CloseUp | None:
    """Return the square for a crack's close-up, or None if the crack's number is above `MOST_CLOSE_UPS`."""
    if crack.number > MOST_CLOSE_UPS:
        return None
    side = min(max(round(9 * crack.width_max_px), 64), view.width, view.height, 4000)
    left, top = (
        min(max(round(centre - side / 2), 0), length - side)
        for centre, length in ((crack.widest_x, view.width), (crack.widest_y, view.height))
    )
    return CloseUp(f"closeups/{view.key[:2]}/{view.key}-{left}-{top}-{side}.jpg", left, top, side)


def overlay_file(view: View) -> str:
    return f"overlays/{view.stem}.jpg"


def preview_file(view: View) -> str:
    """Return the name of the view's small copy, which keeps the page quick to load. A small JPEG is its own preview."""
    is_light = max(view.width, view.height) <= PREVIEW_PX and view.files["picture"].endswith(".jpg")
    return view.files["picture"] if is_light else f"previews/{view.key}.jpg"


def draw_picture(store: Store, picture: Picture, image: np.ndarray | None = None) -> list[str]:
    """Write whichever of the picture's files are missing or out of date. Return the names of them all.

    `image` is the bare picture, if it has been read already.
    """
    view, folder = picture.view, store.folder
    close_ups = {place for crack in picture.cracks if (place := close_up(view, crack))}
    overlay, preview = overlay_file(view), preview_file(view)
    shown = [
        part for crack in picture.cracks for part in (crack.trace.points, picture.classes.index(crack.stretch_widths))
    ]
    stamp = digest_of(view.key, len(picture.classes.bounds), [crack.widest for crack in picture.cracks], *shown)
    missing = [place for place in close_ups if not (folder / place.file).exists()]
    is_stale = store.written_digests(overlay) != {stamp} or not (folder / overlay).exists()
    needs_preview = not (folder / preview).exists()
    if is_stale or needs_preview or missing:
        image = read_image(folder / view.files["picture"]) if image is None else image
        store.note_written([preview, *(place.file for place in missing)])
        if needs_preview:
            _write(folder / preview, shrink(image, PREVIEW_PX))
        with open_pixels(folder, view, image) as read:
            for file, left, top, side in sorted(missing, key=lambda place: (place.top // 512, place.left)):
                _write(folder / file, read((left, top, side, side), (min(side, _CLOSE_UP_PX),) * 2))
        if is_stale:
            zoom = image.shape[1] / view.width
            drawn = draw_cracks(image, picture.cracks, picture.classes, zoom)
            draw_numbers(drawn, picture.cracks, zoom)
            store.note_written([overlay])  # until the stamp is set, the file counts as out of date
            _write(folder / overlay, drawn)
            store.stamp_written(overlay, stamp)
    return [overlay, preview, *(place.file for place in close_ups)]


def _write(path: Path, image: np.ndarray) -> None:
    write_bytes(path, encode_image(image, ".jpg", _QUALITY))
