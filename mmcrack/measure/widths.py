"""Widths from profiles taken across the crack: of the mask, and of the photograph.

A crack that is wider than the lens's blur is as wide as its dark line at half depth. A finer one only gets fainter,
not narrower, so its width is read from the light that it takes away.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mmcrack.measure.centerlines import Stations
from mmcrack.measure.sampling import Sampler

# The two constants that are fitted to real cracks, by benchmarks/widths.py.
INSIDE_DARKNESS = 0.86  # the share of the light that is lost inside a fine crack
BLUR_WIDTH_PX = 2.8  # a line that looks narrower than this shows only the lens's blur

_ACROSS = np.linspace(-1, 1, 49, dtype=np.float32)
_STEP = float(_ACROSS[1] - _ACROSS[0])
_SHOULDER = 7  # samples at each end of a profile that give the surface's brightness
_LEAST_DEPTH = 2  # grey levels
_GREY_FLOOR = 0.68  # the darkness inside a crack that is just wide enough for light to reach its floor


@dataclass(frozen=True)
class _Dips:
    """The dark line in each of a set of profiles. All lengths are in pixels."""

    centre: np.ndarray  # how far it lies from the profile's middle
    half_depth_width: np.ndarray
    edge: np.ndarray  # how much wider it is at a quarter of its depth than at three quarters
    depth: np.ndarray  # as a share of the surface's brightness
    lost_light: np.ndarray  # the width of a black line that would take as much light away
    net_lost_light: np.ndarray  # the same over all that was searched, where light specks cancel dark ones
    is_deep: np.ndarray


def uncertainty_px(width_px: float, from_photo: bool) -> float:
    """Return the error that nine in ten such widths stay within. A mask is only good to its last pixel."""
    return 0.3 + 0.17 * width_px if from_photo else max(1.0, 0.05 * width_px)


def mask_widths(stations: Stations, mask: Sampler) -> np.ndarray:
    """Measure the width of the mask at each station."""
    reach = 1.15 * stations.radius + 2
    covered = mask(stations.places, stations.normals * reach[:, None], _ACROSS).sum(axis=1) / 255
    # At a sharp bend the profile runs along the crack; the inscribed circle does not.
    return _smoothed(np.minimum(covered * reach * _STEP, 2.1 * stations.radius + 2), stations.branch)


def photo_widths(stations: Stations, photo: Sampler, rough: np.ndarray, crack: np.ndarray) -> np.ndarray:
    """Measure the width of the dark line at each station. It is NaN where there is no clear one.

    Args:
        rough: the mask's width at each station. It says only where to look.
        crack: the crack that each station belongs to.
    """
    searched = _find_dips(photo, stations.places, stations, rough / 2 + 1)
    # The second look is centred on the line and sized by it, so a generous mask changes nothing.
    places = stations.places + stations.normals * searched.centre[:, None]
    dips = _find_dips(photo, places, stations, _smoothed(searched.half_depth_width, stations.branch) * 0.6 + 1.5)

    def crack_mean(values: np.ndarray) -> np.ndarray:
        return (np.bincount(crack, values * dips.is_deep) / np.maximum(np.bincount(crack, dips.is_deep), 1))[crack]

    width = _width(dips, crack_mean(dips.edge) / np.maximum(crack_mean(dips.half_depth_width), 1e-6))
    # In a wide mask with no line, the darkest grain would pass for one. It does not darken the mask as a whole.
    least_share = np.interp(crack_mean(rough), [5, 10], [-1, 0.25])
    is_line = crack_mean(searched.net_lost_light) > least_share * crack_mean(dips.lost_light)
    is_clear = dips.is_deep & is_line & (dips.half_depth_width < rough + 6)
    return np.where(is_clear, width, np.nan)


def _width(dips: _Dips, softness: np.ndarray) -> np.ndarray:
    """Pass smoothly from the light that a fine line takes away to the edges of a wide one.

    `softness` is the width of the edges over that of the line. It is 0.7 for pure blur, and less for a flat floor.
    """
    seen, past_blur = dips.half_depth_width, _ramp(dips.half_depth_width, BLUR_WIDTH_PX - 0.3, BLUR_WIDTH_PX + 0.3)
    inside = INSIDE_DARKNESS + (_GREY_FLOOR - INSIDE_DARKNESS) * past_blur * _ramp(dips.depth, 0.3, 0.44)
    by_light = dips.lost_light / np.maximum(dips.depth, inside)
    # The edges can be trusted if they are steep or far apart, unless the line is only a faint stain.
    has_edges = np.maximum(past_blur * _ramp(softness, 0.6, 0.45), _ramp(seen, 4, 6.5)) * _ramp(dips.depth, 0.1, 0.24)
    return by_light + (seen - by_light) * has_edges


def _ramp(values: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    return ((values - zero_at) / (one_at - zero_at)).clip(0, 1)


def _find_dips(photo: Sampler, places: np.ndarray, stations: Stations, within: np.ndarray) -> _Dips:
    """Find the darkest line within `within` pixels of each place."""
    reach = 1.45 * within + 1.5
    profiles = photo(places, stations.normals * reach[:, None], _ACROSS).astype(np.float32)
    profiles = _smoothed(profiles, stations.branch)
    sides = np.column_stack([profiles[:, :_SHOULDER].mean(axis=1), profiles[:, -_SHOULDER:].mean(axis=1)])
    # A crack is darker than both of its sides, which the edge of a shadow is not.
    surface = (sides @ np.stack([1 - _ACROSS, 1 + _ACROSS]) / 2).clip(1, 1.1 * sides.min(axis=1, keepdims=True) + 1)
    darkness = (1 - profiles / surface) * (np.abs(_ACROSS) <= (within / reach)[:, None])
    net = darkness.sum(axis=1)

    # Stones and pores nearby are not the crack, so keep only the dark run that holds the darkest sample.
    rows, darkest = np.arange(len(places)), darkness.argmax(axis=1)
    run = (darkness < 0.1 * darkness[rows, darkest, None]).cumsum(axis=1, dtype=np.uint8)
    darkness = darkness.clip(0) * (run == run[rows, darkest, None])
    depth, (foot, half, floor) = _extents_at_depths(darkness)
    return _Dips(
        centre=half.mean(axis=0) * reach,
        half_depth_width=_span(half) * reach,
        edge=(_span(foot) - _span(floor)) * reach,
        depth=depth,
        lost_light=darkness.sum(axis=1) * _STEP * reach,
        net_lost_light=net * _STEP * reach,
        is_deep=depth * sides.mean(axis=1) > _LEAST_DEPTH,
    )


def _smoothed(values: np.ndarray, branch: np.ndarray) -> np.ndarray:
    """Average each station with its four neighbours, unless one of them is on another branch."""
    padded = np.pad(branch, 2, constant_values=-1)
    mixed = padded[:-4] != padded[4:]
    averaged = cv2.blur(values.astype(np.float32, copy=False).reshape(len(values), -1), (1, 5)).reshape(values.shape)
    averaged[mixed] = values[mixed]
    return averaged


def _span(extent: np.ndarray) -> np.ndarray:
    return extent[1] - extent[0]


def _extents_at_depths(darkness: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return each profile's depth, and its (2, N) outermost places at 1/4, 1/2 and 3/4 of that.

    The places are in the units of `_ACROSS`.
    """
    floor = darkness >= 0.85 * darkness.max(axis=1, keepdims=True)  # the one darkest sample is mostly noise
    depth = (darkness * floor).sum(axis=1) / np.maximum(floor.sum(axis=1), 1)
    flat, row_starts, count = darkness.ravel(), np.arange(len(darkness)) * len(_ACROSS), len(_ACROSS)
    outward, extents = np.array([[-1], [1]]), []
    for level in (0.25 * depth, 0.5 * depth, 0.75 * depth):
        dark = darkness > level[:, None]
        inner = np.stack([dark.argmax(axis=1), count - 1 - dark[:, ::-1].argmax(axis=1)])
        within, beyond = flat[row_starts + inner], flat[row_starts + (inner + outward).clip(0, count - 1)]
        overhang = ((within - level) / np.maximum(within - beyond, 1e-6)).clip(0, 1)
        extents.append((inner + outward * overhang) * _STEP - 1)
    return depth, extents
