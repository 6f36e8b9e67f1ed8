"""Many labelled pictures on one sheet, to check by eye."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from mmcrack.images import shrink

_SIDE, _CAPTION, _COLUMNS, _MOST = 256, 18, 6, 48


def preview(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Make a small copy of a picture, with its cracks in red."""
    small, marked = shrink(image, _SIDE - 4), shrink(mask * np.uint8(255), _SIDE - 4) > 16
    small[marked] = small[marked] // 2 + np.array([127, 0, 20], np.uint8)
    return small


def captioned(small: np.ndarray, caption: str) -> np.ndarray:
    """Make one cell of the sheet from a preview."""
    cell = Image.new("RGB", (_SIDE, _SIDE + _CAPTION), "white")
    cell.paste(Image.fromarray(small), (2, _CAPTION))
    ImageDraw.Draw(cell).text((3, 2), " ".join(caption[:36].split()), "black", font_size=13)
    return np.asarray(cell)


def shown(count: int) -> range:
    """Choose an even sample of `count` pictures, few enough for one sheet."""
    return range(0, count, -(-count // _MOST))


def contact_sheet(thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    cells = list(thumbnails)
    cells += [np.full_like(cells[0], 255)] * (-len(cells) % _COLUMNS)
    return np.vstack([np.hstack(cells[start : start + _COLUMNS]) for start in range(0, len(cells), _COLUMNS)])
