"""Reading a photograph's EXIF tags, and making a copy of it without them."""

import contextlib
import datetime
import io
import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from mmcrack.images import encode_image, opened, orientation_of

_TAG, _GPS = ExifTags.Base, ExifTags.GPS
_LOSSLESS = ("PNG", "BMP", "GIF", "WEBP")
_BEST_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 96)


@dataclass(frozen=True)
class Shot:
    """When, where and with what a photograph was taken."""

    taken: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    camera: str | None = None
    focal_35mm: float | None = None


def pixel_count(path: str | Path) -> int:
    """Return a picture's number of pixels, reading only its header."""
    with opened(path) as image:
        return image.width * image.height


def read_shot(path: str | Path) -> Shot:
    """Read the EXIF tags. Cameras write many of them wrongly, and a wrong tag counts as absent."""
    found: dict = {}
    with opened(path) as image:
        for read in (_taken, _place, _camera, _focal_length):
            with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError, OSError, SyntaxError):
                found |= read(image.getexif())
    return Shot(**found)


def _taken(exif: Image.Exif) -> dict:
    text = exif.get_ifd(ExifTags.IFD.Exif)[_TAG.DateTimeOriginal]
    return dict(taken=str(datetime.datetime.strptime(text[:19], "%Y:%m:%d %H:%M:%S")))


def _place(exif: Image.Exif) -> dict:
    """Read the latitude and the longitude. Values of (0, 0), or out of range, count as no position."""
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    latitude, longitude = (
        sum(float(part) / 60**index for index, part in enumerate(gps[angle])) * (-1 if gps[side][0] in "SW" else 1)
        for angle, side in ((_GPS.GPSLatitude, _GPS.GPSLatitudeRef), (_GPS.GPSLongitude, _GPS.GPSLongitudeRef))
    )
    has_fix = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return dict(latitude=round(latitude, 7), longitude=round(longitude, 7)) if has_fix else {}


def _camera(exif: Image.Exif) -> dict:
    make, model = (exif.get(tag, "").strip("\0 ") for tag in (_TAG.Make, _TAG.Model))
    return dict(camera=(model if model.lower().startswith(make.lower()[:5]) else f"{make} {model}".strip()) or None)


def _focal_length(exif: Image.Exif) -> dict:
    focal = float(exif.get_ifd(ExifTags.IFD.Exif)[_TAG.FocalLengthIn35mmFilm])
    return dict(focal_35mm=focal) if 0 < focal < math.inf else {}


def bare_copy(contents: bytes, pixels: np.ndarray) -> tuple[str, bytes]:
    """Return the suffix and the bytes of a copy that a browser can show, and that holds nothing but the picture.

    A JPEG is not compressed again. `pixels` is the decoded, upright picture of the file `contents`.
    """
    with Image.open(io.BytesIO(contents)) as image:
        if image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
            return ".jpg", _without_metadata(contents, image)
        if image.format in _LOSSLESS or pixels.size < 12e6:
            return ".png", encode_image(pixels, ".png")
    return ".jpg", encode_image(pixels, ".jpg", _BEST_JPEG)


def _without_metadata(contents: bytes, image: Image.Image) -> bytes:
    """Keep only a JPEG's first picture, its colour coding and its orientation."""
    for name, payload in image.applist:  # type: ignore[attr-defined]
        if name != "APP14" and not payload.startswith((b"ICC_PROFILE", b"JFIF\0")):
            marker = 0xFE if name == "COM" else 0xE0 + int(name[3:])
            contents = contents.replace(_segment(marker, payload), b"", 1)
    # Phones add previews, depth maps and whole videos after the picture's end.
    end = contents.find(b"\xff\xd9", contents.index(b"\xff\xda"))
    exif = Image.Exif()
    exif[_TAG.Orientation] = orientation_of(image)
    return contents[:2] + _segment(0xE1, exif.tobytes()) + contents[2 : end + 2 if end > 0 else None]


def _segment(marker: int, payload: bytes) -> bytes:
    """Return the bytes of a JPEG segment."""
    return bytes([0xFF, marker]) + (len(payload) + 2).to_bytes(2, "big") + payload
