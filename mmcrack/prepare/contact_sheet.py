"""Many labelled pictures on one sheet, to check by eye."""

from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image, ImageDraw

_SIDE, _CAPTION, _COLUMNS, _MOST = 256, 18, 6, 48


def thumbnail(image: np.ndarray, mask: np.ndarray, caption: str) -> np.ndarray:
    size = [max(round(side * (_SIDE - 4) / max(mask.shape)), 1) for side in mask.shape[::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    marked = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 16
    small[marked] = small[marked] // 2 + np.array([127, 0, 20], np.uint8)
    cell = Image.new("RGB", (_SIDE, _SIDE + _CAPTION), "white")
    cell.paste(Image.fromarray(small), (2, _CAPTION))
    ImageDraw.Draw(cell).text((3, 2), " ".join(caption[:36].split()), "black", font_size=13)
    return np.asarray(cell)


def contact_sheet(thumbnails: Iterable[np.ndarray], count: int) -> np.ndarray:
    """An even sample of the `count` thumbnails."""
    cells = [cell for index, cell in enumerate(thumbnails) if index % -(-count // _MOST) == 0]
    cells += [np.full_like(cells[0], 255)] * (-len(cells) % _COLUMNS)
    return np.vstack([np.hstack(cells[start : start + _COLUMNS]) for start in range(0, len(cells), _COLUMNS)])
