"""Measuring along a given path, where there is no mask to find the centre line in."""

import cv2
import numpy as np

from mmcrack.measure.centerlines import Centerlines, Stations
from mmcrack.measure.held_widths import held_widths
from mmcrack.measure.sampling import Sampler
from mmcrack.measure.trace import Trace, unit
from mmcrack.measure.widths import photo_widths

_VERTEX_SPACING, _STATION_SPACING = 5, 2


def resampled(points: np.ndarray, spacing: float) -> np.ndarray:
    """Spread points evenly along a polyline of (N, 2 or more) points, keeping both of its ends."""
    passed = np.concatenate([[0], np.hypot(*np.diff(points[:, :2], axis=0).T).cumsum()])
    wanted = np.linspace(0, passed[-1], max(round(passed[-1] / spacing), 1) + 1)
    return np.column_stack([np.interp(wanted, passed, column) for column in points.T])


def stations_along(path: np.ndarray) -> Stations:
    """Place a station at every point of an (N, 3) path of x, y and rough width, whose points are two pixels apart."""
    index = np.arange(len(path))
    baseline = (path[:, 2] / 4 + 2).astype(int)
    ahead, behind = (path[(index + step).clip(0, len(path) - 1), :2] for step in (baseline, -baseline))
    normals = unit(ahead - behind)[:, ::-1] * [-1, 1]
    return Stations(path[:, :2], normals, path[:, 2] / 2, np.zeros(len(path), int), index * _STATION_SPACING)


def trace_path(path: np.ndarray, photo: Sampler) -> Trace:
    """Make the trace of a crack that runs along an (N, 3) path of x, y and rough width."""
    fine = resampled(path, 1)
    fine[1:-1] = cv2.blur(fine, (1, 5), borderType=cv2.BORDER_REPLICATE)[1:-1]  # takes out the pixel grid's stairs
    stations, vertices = stations_along(resampled(fine, _STATION_SPACING)), resampled(fine, _VERTEX_SPACING)[:, :2]
    rough = 2 * stations.radius
    widths = photo_widths(stations, photo, rough, stations.branch)
    one = np.zeros(1, int)
    lines = Centerlines(
        vertices, np.zeros(len(vertices), int), np.linspace(0, stations.step[-1], len(vertices)), stations, one
    )
    held = held_widths(lines, widths, one, np.ones(1))
    from_photo = not np.isnan(widths).all()
    return Trace([np.column_stack([vertices, held]).astype(np.float32)], round(len(fine) * held.mean()), from_photo)
