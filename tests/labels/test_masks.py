from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import save
from PIL import Image

from mmcrack import InputError
from mmcrack.labels import pair_by_stem, read_mask

FINE = cv2.line(np.zeros((256, 320), np.uint8), (20, 30), (300, 200), 255, 28)
SOFT = cv2.resize(FINE, (80, 64), interpolation=cv2.INTER_AREA)
MASK = SOFT > 127
ONES = MASK.astype(np.uint8)


def coloured(*colour):
    return ONES[..., None] * np.array(colour, np.uint8)


def with_palette(indices, palette):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(palette)
    return image


SAVED = {
    "ones.png": ONES,
    "bytes.bmp": ONES * 255,
    "bits.png": MASK,
    "white.png": coloured(255, 255, 255),
    "red.png": coloured(128, 0, 0),
    "rgb_ones.png": coloured(1, 1, 1),
    "opaque.png": np.dstack([coloured(255, 255, 255), np.full_like(ONES, 255)]),
    "on_clear.png": coloured(255, 0, 0, 255),
    "black_on_clear.png": coloured(0, 0, 0, 255),
    "white_with_alpha.png": np.dstack([np.full((64, 80, 3), 255, np.uint8), ONES * 255]),
    "palette.png": with_palette(ONES, [0, 0, 0, 0, 128, 0]),
    "deep.png": MASK * np.uint16(65535),
    "deep_ones.tif": MASK * np.uint16(1),
    "float.tif": MASK * np.float32(1),
    "ringing.jpg": ONES * 255,
    "ringing_rgb.jpg": coloured(255, 255, 255),
    "soft.png": SOFT,
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_is_the_same_mask(tmp_path, name):
    assert np.array_equal(read_mask(save(tmp_path / name, SAVED[name])), MASK)


def with_second_class(first, second):
    pixels = np.squeeze(coloured(*first)).copy()
    pixels[50:62, 2:20] = np.squeeze(second)
    return pixels


@pytest.mark.parametrize(
    ("name", "pixels", "named", "value"),
    [
        ("inverted.png", 255 - ONES * 255, "255 (8", 0),
        ("inverted.jpg", 255 - ONES * 255, "255 (", 0),
        ("classes.png", with_second_class([1], [2]), "2 (4.2%)", 1),
        ("greys.png", with_second_class([255], [128]), "128 (4.2%)", 255),
        ("ignored.png", with_second_class([1], [255]), "255 (4.2%)", 1),
        ("colours.png", with_second_class([255, 0, 0], [0, 255, 0]), "0,255,0 (4.2%)", (255, 0, 0)),
        ("shades.png", with_second_class([255, 0, 0], [255, 100, 0]), "255,100,0 (4.2%)", (255, 0, 0)),
        ("voc.png", with_palette(with_second_class([1], [2]), [0, 0, 0, 128, 0, 0, 0, 128, 0]), "0,128,0", 1),
        ("from_one.png", ONES + 1, "2 (", 2),
    ],
)
def test_an_ambiguous_mask_is_never_guessed(tmp_path, name, pixels, named, value):
    path = save(tmp_path / name, pixels)
    with pytest.raises(InputError, match="--crack-value") as error:
        read_mask(path)
    assert named in str(error.value) and name in str(error.value)
    assert np.array_equal(read_mask(path, value), MASK)


def test_an_empty_mask_is_a_sound_surface(tmp_path):
    assert not read_mask(save(tmp_path / "empty.png", ONES * 0)).any()


def test_pairing():
    pictures = [Path(name) for name in ("a.JPG", "b.1.jpg", "C.jpg", "d_mask.jpg")]
    masks = [Path(name) for name in ("a_mask.png", "b.1_lab.PNG", "c.bmp", "d_mask.png")]
    assert pair_by_stem(pictures, masks[::-1]) == list(zip(pictures, masks, strict=True))
    with pytest.raises(InputError, match=r"No mask was found for a\.JPG"):
        pair_by_stem(pictures, masks[1:])
    with pytest.raises(InputError, match="Several masks"):
        pair_by_stem(pictures, [*masks, Path("a_gt.png")])
    with pytest.raises(InputError, match="matches both"):
        pair_by_stem([*pictures, Path("a.png")], masks)
