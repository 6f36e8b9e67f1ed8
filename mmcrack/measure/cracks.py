"""The figures for each crack."""

import warnings
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.images import check_size
from mmcrack.measure.centerlines import Centerlines, centerlines
from mmcrack.measure.graph import components, link_pixels, pixel_keys, trace_branches
from mmcrack.measure.marker import apply_marker
from mmcrack.measure.sampling import Sampler, array_sampler
from mmcrack.measure.scale import Scale
from mmcrack.measure.skeleton import Skeleton, skeletonize
from mmcrack.measure.widths import mask_widths, photo_widths

FINEST_PX = 3.0
NO_MARKER = "No marker was found, so this picture is measured in pixels."


@dataclass
class Crack:
    """One connected piece of a mask. Places are (x, y) in pixels, from the centre of the top left one.

    Attributes:
        number: from 1, widest first.
        centerline: an (N, 2) polyline for each branch.
        pixel: one pixel of it, by which to find it in the mask. It may lie in a pinhole.
        widest_x, widest_y: the place of the maximum width.
        direction_deg: of the long axis, from 0 (level) anticlockwise to below 180.
        width_method: `photo` where widths were refined on the photograph, else `mask`.
        too_fine: the mean width is under 3 pixels, so the widths are not to be trusted.
    """

    number: int
    centerline: list[np.ndarray] = field(repr=False, compare=False)
    pixel: list[int] = field(repr=False)
    length_px: float
    width_mean_px: float
    width_p95_px: float
    width_max_px: float
    area_px: int
    widest_x: float
    widest_y: float
    direction_deg: float
    branches: int
    width_method: str
    too_fine: bool
    length_mm: float | None = None
    width_mean_mm: float | None = None
    width_p95_mm: float | None = None
    width_max_mm: float | None = None
    area_mm2: float | None = None


@dataclass(frozen=True)
class Measurement:
    mask: np.ndarray  # without any marker
    scale: Scale | None
    cracks: list[Crack]


def measure_mask(
    mask: np.ndarray,
    image: np.ndarray | None = None,
    mm_per_px: float | None = None,
    marker_mm: float | None = None,
) -> list[Crack]:
    """The cracks of an (H, W) mask, widest first.

    Args:
        image: the RGB uint8 photograph, on which widths are refined.
        mm_per_px: the scale, if it is known.
        marker_mm: the side of an ArUco marker in the photograph, from which to take the scale. If none is
            found there is a warning, and the figures in millimetres are None.
    """
    measurement = measure_picture(mask, image, mm_per_px, marker_mm)
    if marker_mm is not None and measurement.scale is None:
        warnings.warn(NO_MARKER, stacklevel=2)
    return measurement.cracks


def measure_picture(
    mask: np.ndarray, image: np.ndarray | None, mm_per_px: float | None, marker_mm: float | None
) -> Measurement:
    mask = np.ascontiguousarray(mask, dtype=bool)
    if mask.ndim != 2 or (image is not None and (image.shape != (*mask.shape, 3) or image.dtype != np.uint8)):
        raise InputError("Expected an (H, W) mask and, if there is one, an RGB uint8 photograph of the same size.")
    check_size("The mask", *mask.shape[::-1])
    scale = None if mm_per_px is None else Scale.uniform(mm_per_px)
    if marker_mm is not None:
        if image is None or scale is not None:
            raise InputError("A marker needs the photograph, and takes the place of a scale in mm per pixel.")
        mask, scale = apply_marker(mask, image, marker_mm)
    if not mask.any():
        return Measurement(mask, scale, [])
    photo = None if image is None else array_sampler(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    return Measurement(mask, scale, measure_skeleton(skeletonize(mask), array_sampler(mask), photo, scale))


def measure_skeleton(skeleton: Skeleton, mask: Sampler, photo: Sampler | None, scale: Scale | None) -> list[Crack]:
    keys = pixel_keys(skeleton.xy)
    order = np.argsort(keys)
    keys, xy, radius = keys[order], skeleton.xy[order], skeleton.radius[order]
    links = link_pixels(keys)
    pixel_crack = components(links, len(keys))
    count = pixel_crack.max() + 1
    pixel = xy[np.unique(pixel_crack, return_index=True)[1]]
    anchors = np.minimum(np.searchsorted(keys, pixel_keys(skeleton.anchors)), len(keys) - 1)
    area = np.bincount(pixel_crack[anchors], skeleton.areas, count)
    branches = trace_branches(links, xy, radius)
    branch_crack = pixel_crack[branches.pixels[branches.first]]
    lines = centerlines(branches, xy, radius, mask)
    length = _lengths(lines.vertices, lines, branch_crack)

    crack = branch_crack[lines.station_branch]
    widths, is_refined = _station_widths(lines, crack, count, mask, photo)
    # A knot of junctions has no station, so it gets one with its area over its length.
    bare = np.flatnonzero(np.bincount(crack, minlength=count) == 0)
    measured = ~np.isnan(widths)
    places = np.concatenate([lines.stations[measured], pixel[bare]])
    tangents = np.concatenate([lines.tangents[measured], np.tile([1.0, 0.0], (len(bare), 1))])
    widths = np.concatenate([widths[measured], area[bare] / np.maximum(length[bare], 1)])
    crack = np.concatenate([crack[measured], bare])

    mean, p95, maximum, widest = _statistics(widths, crack, tangents)
    figures = dict(length_px=length, width_mean_px=mean, width_p95_px=p95, width_max_px=maximum)
    in_mm, ranked_by = {}, maximum
    if scale is not None:
        *statistics, widest = _statistics(widths * scale.across(places, tangents), crack, tangents)
        in_mm = dict(zip(("width_mean_mm", "width_p95_mm", "width_max_mm"), statistics, strict=True))
        in_mm["length_mm"] = _lengths(scale.to_mm(lines.vertices), lines, branch_crack)
        in_mm["area_mm2"] = area * _mean(scale.pixel_area(places), crack, widths)
        ranked_by = statistics[-1]
        beyond_horizon = np.isnan(in_mm["length_mm"] + ranked_by)
        in_mm = {name: np.ma.masked_where(beyond_horizon, values) for name, values in in_mm.items()}  # listed as None
    figures |= dict(
        pixel=pixel,
        area_px=area.astype(int),
        widest_x=places[widest, 0],
        widest_y=places[widest, 1],
        direction_deg=_directions(lines.vertices, branch_crack[lines.vertex_branch]),
        branches=np.bincount(branch_crack),
        width_method=np.where(is_refined, "photo", "mask"),
        too_fine=mean.round(1) < FINEST_PX,
    )
    return _as_cracks(figures | in_mm, np.lexsort((-length, -ranked_by)), lines, branch_crack)


def _station_widths(
    lines: Centerlines, crack: np.ndarray, count: int, mask: Sampler, photo: Sampler | None
) -> tuple[np.ndarray, np.ndarray]:
    """Widths, NaN where there is none, and whether each crack's came from the photograph."""
    widths, is_refined = mask_widths(lines, mask), np.zeros(count, bool)
    if photo is not None and len(widths):
        refined = photo_widths(lines, photo, widths, crack)
        is_refined = np.bincount(crack, ~np.isnan(refined), count) > np.bincount(crack, minlength=count) / 2
        widths = np.where(is_refined[crack], refined, widths)
    return _trimmed_running_mean(widths, lines.station_branch), is_refined


def _trimmed_running_mean(widths: np.ndarray, branch: np.ndarray, half_window: int = 2) -> np.ndarray:
    """So that one stray station does not set the maximum."""
    index = np.flatnonzero(~np.isnan(widths))
    nearby = index[
        np.clip(np.arange(len(index))[:, None] + np.arange(-half_window, half_window + 1), 0, len(index) - 1)
    ]
    nearby = np.where(branch[nearby] == branch[index, None], nearby, index[:, None])
    smoothed = widths.copy()
    smoothed[index] = np.sort(widths[nearby], axis=1)[:, 1:-1].mean(axis=1)
    return smoothed


def _mean(values: np.ndarray, crack: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(crack, values * weights) / np.maximum(np.bincount(crack, weights), 1e-9)


def _statistics(widths: np.ndarray, crack: np.ndarray, tangents: np.ndarray) -> tuple[np.ndarray, ...]:
    """Mean, 95th percentile, maximum, and the station of the maximum."""
    order = np.lexsort((widths, crack))
    counts = np.bincount(crack)
    last = counts.cumsum() - 1
    spacing = 1 / np.abs(tangents).max(axis=1)  # stations are further apart on a diagonal
    p95 = widths[order[last - (0.05 * counts).astype(int)]]
    return _mean(widths, crack, spacing), p95, widths[order[last]], order[last]


def _lengths(vertices: np.ndarray, lines: Centerlines, branch_crack: np.ndarray) -> np.ndarray:
    within = np.diff(lines.vertex_branch) == 0
    return np.bincount(branch_crack[lines.vertex_branch[1:][within]], np.hypot(*np.diff(vertices, axis=0)[within].T))


def _directions(vertices: np.ndarray, crack: np.ndarray) -> np.ndarray:
    x, y = (axis - _mean(axis, crack, np.ones(len(axis)))[crack] for axis in vertices.T)
    doubled = np.arctan2(np.bincount(crack, -2 * x * y), np.bincount(crack, x * x - y * y))
    return np.degrees(doubled / 2).round(1) % 180


def _as_cracks(figures: dict, ranking: np.ndarray, lines: Centerlines, branch_crack: np.ndarray) -> list[Crack]:
    polylines: list[list[np.ndarray]] = [[] for _ in ranking]
    bounds = np.searchsorted(lines.vertex_branch, np.arange(len(branch_crack) + 1)).tolist()
    for crack, (start, stop) in zip(branch_crack.tolist(), pairwise(bounds), strict=True):
        polylines[crack].append(lines.vertices[start:stop])
    rows = zip(ranking.tolist(), *(values[ranking].tolist() for values in figures.values()), strict=True)
    return [
        Crack(number, polylines[crack], **dict(zip(figures, row, strict=True)))
        for number, (crack, *row) in enumerate(rows, start=1)
    ]
