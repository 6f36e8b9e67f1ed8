"""From a mask to a `Trace` for each of its connected pieces. All the pieces are handled at once."""

from itertools import pairwise

import cv2
import numpy as np

from mmcrack.measure.centerlines import Centerlines, Stations, centerlines
from mmcrack.measure.graph import components, link_pixels, pixel_keys, trace_branches
from mmcrack.measure.held_widths import held_widths
from mmcrack.measure.sampling import Sampler, array_sampler
from mmcrack.measure.skeleton import Skeleton, skeletonize
from mmcrack.measure.trace import Trace
from mmcrack.measure.widths import mask_widths, photo_widths


def trace_mask(mask: np.ndarray, image: np.ndarray | None, confidence: np.ndarray | None = None) -> list[Trace]:
    """Trace an (H, W) bool mask.

    Args:
        image: the RGB photograph, on which the widths are read.
        confidence: the model's, as in `Result`.
    """
    if not mask.any():
        return []
    photo = None if image is None else array_sampler(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    return trace_skeleton(skeletonize(mask, confidence), array_sampler(mask), photo)


def trace_skeleton(skeleton: Skeleton, mask: Sampler, photo: Sampler | None) -> list[Trace]:
    """Trace a skeleton, which may have been gathered from many windows of a raster."""
    order = np.argsort(pixel_keys(skeleton.xy))
    xy, radius = skeleton.xy[order], skeleton.radius[order]
    keys = pixel_keys(xy)
    links = link_pixels(keys)
    pixel_crack = components(links, len(keys))
    count = pixel_crack.max() + 1

    piece_crack = pixel_crack[np.minimum(np.searchsorted(keys, pixel_keys(skeleton.anchors)), len(keys) - 1)]
    area, confidence = np.bincount(piece_crack, skeleton.areas, count), np.zeros(count)
    np.maximum.at(confidence, piece_crack, skeleton.confidences)

    branches = trace_branches(links, xy, radius)
    branch_crack = pixel_crack[branches.pixels[branches.first]]
    lines = centerlines(branches, xy, radius, mask)
    read, from_photo = _read_widths(lines.stations, branch_crack[lines.stations.branch], count, mask, photo)
    # A knot of junctions has no station, so its width is its area over its length.
    widths = held_widths(lines, read, branch_crack, np.maximum(area, 1) / np.maximum(_lengths(lines, branch_crack), 1))

    polylines = _by_crack(np.column_stack([lines.vertices, widths]).astype(np.float32), lines, branch_crack)
    return [
        Trace(
            polylines[crack],
            int(area[crack]),
            bool(from_photo[crack]),
            round(confidence[crack] / 255, 2).item() or None,
        )
        for crack in range(count)
    ]


def _read_widths(
    stations: Stations, crack: np.ndarray, count: int, mask: Sampler, photo: Sampler | None
) -> tuple[np.ndarray, np.ndarray]:
    """Read the width at each station, with NaN where there is none.

    Also says whether each crack's widths came from the photograph.
    """
    widths, from_photo = mask_widths(stations, mask), np.zeros(count, bool)
    if photo is not None and len(widths):
        refined = photo_widths(stations, photo, widths, crack)
        from_photo = np.bincount(crack, ~np.isnan(refined), count) > np.bincount(crack, minlength=count) / 3
        widths = np.where(from_photo[crack], refined, widths)
    return widths, from_photo


def _lengths(lines: Centerlines, branch_crack: np.ndarray) -> np.ndarray:
    within = np.diff(lines.vertex_branch) == 0
    steps = np.hypot(*np.diff(lines.vertices, axis=0)[within].T)
    return np.bincount(branch_crack[lines.vertex_branch[1:][within]], steps)


def _by_crack(points: np.ndarray, lines: Centerlines, branch_crack: np.ndarray) -> list[list[np.ndarray]]:
    polylines: list[list[np.ndarray]] = [[] for _ in range(branch_crack.max() + 1)]
    bounds = np.searchsorted(lines.vertex_branch, np.arange(len(branch_crack) + 1)).tolist()
    for crack, (start, stop) in zip(branch_crack.tolist(), pairwise(bounds), strict=True):
        polylines[crack].append(points[start:stop])
    return polylines
