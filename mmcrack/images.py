"""Reading and writing pictures."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from mmcrack.errors import InputError
from mmcrack.files import write_bytes

MAX_PIXELS = 250_000_000  # above the 200 megapixels of the largest phone cameras
MAX_SIDE = 32_000  # OpenCV cannot resample a longer one
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def check_size(name: str | Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise _too_large(name)


def _too_large(name: str | Path) -> InputError:
    return InputError(
        f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side. "
        "Save it as a GeoTIFF, which is read in windows."
    )


@contextmanager
def opened(path: str | Path) -> Iterator[Image.Image]:
    """Open a picture without decoding it. Whatever the decoder raises in the block becomes an `InputError`."""
    try:
        with Image.open(path) as image:
            check_size(path, *image.size)
            yield image
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError(f"{path} is empty, damaged, or not a picture.") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from error


def open_upright(path: str | Path) -> Image.Image:
    """Decode a picture and turn it as a viewer would."""
    with opened(path) as image:
        image.load()
        turn = _TURNS.get(orientation_of(image))
        return image if turn is None else image.transpose(turn)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, from 1 to 8. No other tag is read, since cameras write many of them wrongly."""
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return int(orientation) if orientation in _TURNS else 1


def white_level(peak: float, is_float: bool) -> int:
    """Deep pictures often use only 10, 12 or 14 of their bits, and floats run to 1 or to 255."""
    if is_float and peak < 2:
        return 1
    return next((2**bits - 1 for bits in (8, 10, 12, 14) if peak < 2**bits), 65535)


def read_image(path: str | Path) -> np.ndarray:
    """A picture as an upright (H, W, 3) RGB uint8 array."""
    image = open_upright(path)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these
        return cv2.cvtColor(to_bytes(np.asarray(image)), cv2.COLOR_GRAY2RGB)
    pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    # Of 16-bit colour Pillow keeps the high byte, which is next to nothing if only 10 to 14 bits are used.
    if image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA") and pixels.max() < 64:
        deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if deep is not None and deep.dtype == np.uint16:
            return cv2.cvtColor(to_bytes(deep), cv2.COLOR_BGR2RGB)
    return pixels


def to_bytes(deep: np.ndarray, white: float | None = None) -> np.ndarray:
    """Scale a 16-bit or float picture to uint8. `white` is by default the `white_level` of this one."""
    finite = np.nan_to_num(deep.astype(np.float32), copy=False, posinf=0, neginf=0)
    white = white or white_level(float(finite.max()), deep.dtype.kind == "f")
    return cv2.convertScaleAbs(np.maximum(finite, 0, out=finite), alpha=255 / white)


def shrunk_size(shape: Sequence[int], longest: int) -> tuple[int, int]:
    """The (width, height) of a picture of that (H, W, ...) shape, reduced until neither side is over `longest`."""
    zoom = min(longest / max(shape[:2]), 1)
    return max(round(shape[1] * zoom), 1), max(round(shape[0] * zoom), 1)


def shrink(image: np.ndarray, longest: int) -> np.ndarray:
    """Reduce a picture until neither side is over `longest`."""
    size = shrunk_size(image.shape, longest)
    while min(image.shape[1] / size[0], image.shape[0] / size[1]) >= 2:  # halving is much quicker than any other step
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def encode_image(image: np.ndarray, suffix: str, params: Sequence[int] = ()) -> bytes:
    """An RGB or grey uint8 array, or a boolean mask as 0 and 255, as a file in the format of the suffix."""
    if image.dtype == bool:
        image = image.view(np.uint8) * np.uint8(255)
    elif image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, image, params)[1].tobytes()


def write_image(path: Path, image: np.ndarray, params: Sequence[int] = ()) -> None:
    write_bytes(path, encode_image(image, path.suffix, params))
