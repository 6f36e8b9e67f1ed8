"""Homographies between views."""

import numpy as np

from mmcrack.inspection.records import View


def project(homography: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Map (N, 2) places. Those beyond the horizon become NaN."""
    mapped = places @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)


def magnification(homography: np.ndarray, place: np.ndarray) -> float:
    """Return the factor by which the homography enlarges lengths at that place."""
    return float(abs(np.linalg.det(homography) / (homography[2] @ [*place, 1]) ** 3) ** 0.5)


def is_inside(places: np.ndarray, view: View, margin: float = 0) -> np.ndarray:
    """Say for each of the (N, 2) places whether it lies in the view, at least `margin` pixels from its border."""
    return ((places >= margin - 0.5) & (places <= np.array([view.width, view.height]) - 0.5 - margin)).all(axis=1)
