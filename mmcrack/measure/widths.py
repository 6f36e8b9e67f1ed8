"""Widths from profiles taken across the crack: of the mask, and of the photograph."""

from functools import cache

import cv2
import numpy as np

from mmcrack.measure.centerlines import Centerlines
from mmcrack.measure.sampling import Sampler

_ACROSS = np.linspace(-1, 1, 49, dtype=np.float32)
_SHOULDER = 4  # samples at each end of a profile that give the surface's brightness
_LEAST_DEPTH = 8  # grey levels
_MOST_BLUR_PX = 1.8  # softer edges than this belong to the crack, not to the lens
_MOST_NARROWING = 0.75


def mask_widths(lines: Centerlines, mask: Sampler) -> np.ndarray:
    reach = 1.15 * lines.radius + 2
    covered = mask(lines.stations, _normals(lines) * reach[:, None], _ACROSS).sum(axis=1) / 255
    # At a sharp bend the profile runs along the crack; the inscribed circle does not.
    return np.minimum(covered * reach * (_ACROSS[1] - _ACROSS[0]), 2.1 * lines.radius + 2)


def photo_widths(lines: Centerlines, photo: Sampler, rough: np.ndarray, crack: np.ndarray) -> np.ndarray:
    """The width of the dark line at half its depth, less the lens's blur. NaN where there is no clear one.

    Args:
        rough: the mask's width at each station.
        crack: the crack that each station belongs to.
    """
    half = cv2.blur(rough.astype(np.float32)[:, None], (1, 5))[:, 0] / 2
    reach = 1.25 * half + 4
    profiles = photo(lines.stations, _normals(lines) * reach[:, None], _ACROSS).astype(np.float32)
    profiles = _average_along(profiles, lines.station_branch)
    sides = profiles[:, :_SHOULDER].mean(axis=1), profiles[:, -_SHOULDER:].mean(axis=1)
    darkness = np.column_stack(sides) @ np.stack([1 - _ACROSS, 1 + _ACROSS]) / 2 - profiles
    darkness *= np.abs(_ACROSS) * reach[:, None] <= half[:, None] + 3  # stones and pores nearby are not the crack
    depth, (foot, width, floor) = _widths_at_depths(darkness)
    width, slope = width * reach, (foot - floor) * reach
    is_clear = (depth > _LEAST_DEPTH) & (width < rough + 4) & (width > 0.5 * rough - 3) & (width > 0)

    softness, width_over_blur, excess = _blur_table()
    count, total_width, total_slope = (np.bincount(crack, value * is_clear) for value in (1, width, slope))
    mean_width = total_width / np.maximum(count, 1)
    blur = mean_width / np.interp(total_slope / np.maximum(total_width, 1e-6), softness[::-1], width_over_blur[::-1])
    blur = np.clip(blur, 1e-3, _MOST_BLUR_PX)[crack]
    sharp = np.maximum(width - blur * np.interp(width / blur, width_over_blur, excess), _MOST_NARROWING * width)
    return np.where(is_clear, sharp, np.nan)


def _normals(lines: Centerlines) -> np.ndarray:
    return lines.tangents[:, ::-1] * [-1, 1]


def _average_along(profiles: np.ndarray, branch: np.ndarray, window: int = 5) -> np.ndarray:
    """Lowers the noise. Stations whose window would take in another branch stay as they are."""
    padded = np.pad(branch, window // 2, constant_values=-1)
    mixed = padded[: 1 - window] != padded[window - 1 :]
    averaged = cv2.blur(profiles, (1, window))
    averaged[mixed] = profiles[mixed]
    return averaged


def _widths_at_depths(darkness: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each profile's depth, and its outermost extent at 1/4, 1/2 and 3/4 of that, in units of `_ACROSS`."""
    floor = darkness >= 0.85 * darkness.max(axis=1, keepdims=True)  # the one darkest sample is mostly noise
    depth = (darkness * floor).sum(axis=1) / np.maximum(floor.sum(axis=1), 1)
    flat, row_starts, count = darkness.ravel(), np.arange(len(darkness)) * len(_ACROSS), len(_ACROSS)

    def overhang(inner: np.ndarray, step: int, level: np.ndarray) -> np.ndarray:
        within, beyond = flat[row_starts + inner], flat[row_starts + np.clip(inner + step, 0, count - 1)]
        return np.clip((within - level) / np.maximum(within - beyond, 1e-6), 0, 1)

    widths = []
    for level in (0.25 * depth, 0.5 * depth, 0.75 * depth):
        dark = darkness > level[:, None]
        left, right = dark.argmax(axis=1), count - 1 - dark[:, ::-1].argmax(axis=1)
        widths.append((right - left + overhang(left, -1, level) + overhang(right, 1, level)) * 2 / (count - 1))
    return depth, widths


@cache
def _blur_table() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `_widths_at_depths` reads from sharp-edged lines under a Gaussian blur, from narrow to wide.

    Returns the edges' slope over the width read, and that width and its excess, both in blur radii.
    """
    true = np.geomspace(1.2, 20, 32)  # in blur radii
    reach = true / 2 + 3
    spread = np.linspace(-0.5, 0.5, 200) * true[:, None, None]
    darkness = np.exp(-((_ACROSS[:, None] * reach[:, None, None] - spread) ** 2) / 2).mean(axis=2)
    foot, width, floor = (extent * reach for extent in _widths_at_depths(darkness)[1])
    return np.minimum.accumulate((foot - floor) / width), width, width - true
