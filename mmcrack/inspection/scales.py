"""Which scale a view has, out of all the ways to give one."""

import math

import numpy as np

from mmcrack.inspection.records import Options, View
from mmcrack.measure.scale import Scale

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)


def own_scale(view: View, options: Options, listed: float | None, reviewed: float | None) -> Scale | None:
    """Return the scale that belongs to this view in particular, or None.

    The first of these is used: the scale set in review, the `--scales` file, a marker, the georeferencing, and the
    distance with the lens's focal length.

    Args:
        listed: from the `--scales` file.
        reviewed: set by a person in review.
    """
    if reviewed:
        return Scale.uniform(reviewed, "set in review")
    if listed:
        return Scale.uniform(listed / view.zoom, "from the table of scales")
    if found := view.marker or view.grid:
        return Scale(np.array(found["homography"]), found["description"])
    if options.distance_m and (focal := view.shot.focal_35mm):
        mm_per_px = 1000 * options.distance_m * _FULL_FRAME_DIAGONAL_MM / focal / math.hypot(view.width, view.height)
        return Scale.uniform(mm_per_px, f"from a distance of {options.distance_m:g} m and a {focal:g} mm lens")
    return None


def common_scale(view: View, options: Options) -> Scale | None:
    """Return the scale of `--mm-per-px`, if it was given. It is for the views that have no other."""
    return Scale.uniform(options.mm_per_px / view.zoom, "as given") if options.mm_per_px else None
