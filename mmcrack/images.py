"""Reading and writing pictures."""

import mimetypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from mmcrack.errors import InputError
from mmcrack.files import write_bytes
from mmcrack.pixel_values import fill_missing, to_bytes

MAX_PIXELS = 250_000_000  # above the 200 megapixels of the largest phone cameras
MAX_SIDE = 32_000  # OpenCV cannot resample a longer one
RAW_SUFFIXES = frozenset(".arw .cr2 .cr3 .dng .nef .nrw .orf .pef .raf .raw .rw2 .srw".split())  # noqa: SIM905
# The decoder knows these too, but they are icons or data, or it needs another program for them.
_NOT_PHOTOGRAPHS = ("BUFR", "CUR", "EPS", "GRIB", "HDF5", "ICNS", "ICO", "MPEG", "WMF")
_SUBFILE_TYPE, _PHOTOMETRIC = 254, 262  # TIFF tags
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


@cache
def _formats() -> tuple[list[str], frozenset[str]]:
    Image.init()
    formats = [name for name in Image.ID if name not in _NOT_PHOTOGRAPHS]
    return formats, frozenset(suffix for suffix, name in Image.EXTENSION.items() if name in (*formats, "MPO"))


def picture_suffixes() -> frozenset[str]:
    """Return the suffixes that the decoder knows, in lower case."""
    return _formats()[1]


def list_images(folder: Path) -> list[Path]:
    """List the pictures directly inside a folder, sorted, without hidden files such as `._x.jpg`."""
    pictures = (path for path in folder.iterdir() if path.suffix.lower() in picture_suffixes())
    return sorted(path for path in pictures if not path.name.startswith(".") and path.is_file())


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
    suffix = Path(path).suffix.lower()
    if suffix in RAW_SUFFIXES:  # many open as TIFF, but only as far as their thumbnail
        raise InputError(f"{path} is a camera's RAW file. Develop it into a JPEG or a TIFF first.")
    try:
        with Image.open(path, formats=_formats()[0]) as image:
            if image.format == "TIFF":  # a thumbnail may come first
                sizes = [page.width * page.height for page in ImageSequence.Iterator(image)]
                image.seek(sizes.index(max(sizes)))
            check_size(path, *image.size)
            yield image
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except InputError:
        raise
    except UnidentifiedImageError:
        kind = mimetypes.guess_type(path)[0] or suffix or "unknown"
        problem = "empty, damaged, or a variant" if suffix in picture_suffixes() else f"of a kind ({kind})"
        raise InputError(f"{path} is {problem} that cannot be read. Convert it to an 8-bit JPEG or PNG.") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from error


def open_upright(path: str | Path) -> Image.Image:
    """Decode a picture and turn it as a viewer would."""
    with opened(path) as image:
        return _decoded(image)


def _decoded(image: Any) -> Image.Image:
    """Decode an opened picture, and turn it upright."""
    # A copy that broke off is often padded with zeros, which the decoder draws as if they were picture.
    if (
        image.format == "JPEG"
        and image.fp
        and b"\xff\xd9" not in (rest := image.fp.read())
        and rest.endswith(bytes(64))
    ):
        raise OSError("its end is missing, as if copying it broke off")
    image.load()
    return turned(image, orientation_of(image))


def turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def unread_pages(path: str | Path) -> int:
    """Count the further pictures that a file holds, without its thumbnails and overviews."""
    with opened(path) as image:
        if image.format != "TIFF":
            return 0 if image.format in ("MPO", "PSD") else getattr(image, "n_frames", 1) - 1
        pixels = image.width * image.height
        # Bits 1 and 4 mark a reduced copy and a mask, but not every writer sets them.
        pages = [(page.width * page.height, getattr(page, "tag_v2", {})) for page in ImageSequence.Iterator(image)]
        return max(sum(size > pixels / 8 and not tags.get(_SUBFILE_TYPE, 0) & 5 for size, tags in pages) - 1, 0)


def orientation_of(image: Image.Image) -> int:
    """Return the EXIF orientation, from 1 to 8. No other tag is read, since cameras write many of them wrongly."""
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return int(orientation) if orientation in _TURNS else 1


def read_image(path: str | Path) -> np.ndarray:
    """Read a picture as an upright (H, W, 3) RGB uint8 array. What is transparent is painted over."""
    image, valid = read_picture(path)
    return image if valid is None else fill_missing(image, valid)[0]


def read_picture(path: str | Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Read a picture as an upright (H, W, 3) RGB uint8 array.

    Returns it with the mask of its opaque pixels, or None if all are opaque.
    """
    with opened(path) as file:
        if _is_deep_colour(file):
            pixels = _read_deep_colour(path, file)
        elif file.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these
            is_negative = getattr(file, "tag_v2", {}).get(_PHOTOMETRIC) == 0
            grey = to_bytes(np.asarray(_decoded(file)))
            pixels = cv2.cvtColor(255 - grey if is_negative else grey, cv2.COLOR_GRAY2RGB)
        else:
            image = _decoded(file)
            mode = "RGBA" if image.has_transparency_data else "RGB"
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    if pixels.shape[2] == 3:
        return pixels, None
    if not (valid := pixels[..., 3] > 127).any():
        raise InputError(f"{path} is transparent all over.")
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), None if valid.all() else valid


def _is_deep_colour(image: Image.Image) -> bool:
    """Say whether a file has 16-bit colour.

    Pillow would keep only its high byte, which is nearly black if only 10 to 14 bits are used.
    """
    return image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0][3])  # type: ignore[attr-defined]


def _read_deep_colour(path: str | Path, header: Image.Image) -> np.ndarray:
    """Decode 16-bit colour with OpenCV, and scale it to upright RGB or RGBA bytes."""
    is_read, pages = cv2.imdecodemulti(
        np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED, None, (header.tell(), header.tell() + 1)
    )
    if not is_read:
        raise OSError("it is damaged")
    deep = pages[0]
    pixels = np.dstack([to_bytes(deep[..., 2::-1]), (deep[..., 3:] >> 8).astype(np.uint8)])
    # OpenCV has turned a TIFF already.
    return np.asarray(
        turned(
            Image.fromarray(pixels), orientation_of(header) if header.format == "PNG" and "exif" in header.info else 1
        )
    )


def shrunk_size(shape: Sequence[int], longest: int) -> tuple[int, int]:
    """Return the (width, height) of a picture of that (H, W, ...) shape, once neither side is over `longest`."""
    zoom = min(longest / max(shape[:2]), 1)
    return max(round(shape[1] * zoom), 1), max(round(shape[0] * zoom), 1)


def shrink(image: np.ndarray, longest: int) -> np.ndarray:
    """Reduce a picture until neither side is over `longest`."""
    size = shrunk_size(image.shape, longest)
    while min(image.shape[1] / size[0], image.shape[0] / size[1]) >= 2:  # halving is much quicker than any other step
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def encode_image(image: np.ndarray, suffix: str, params: Sequence[int] = ()) -> bytes:
    """Encode a picture in the format of the suffix.

    It is an RGB or grey array, or a boolean mask, which becomes 0 and 255.
    """
    if image.dtype == bool:
        image = image.view(np.uint8) * np.uint8(255)
    elif image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, image, params)[1].tobytes()


def write_image(path: Path, image: np.ndarray, params: Sequence[int] = ()) -> None:
    write_bytes(path, encode_image(image, path.suffix, params))
