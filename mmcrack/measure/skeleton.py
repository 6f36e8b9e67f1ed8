"""A mask reduced to a list of skeleton pixels, which is small enough to hold for a whole raster."""

from dataclasses import dataclass

import cv2
import numpy as np

_LARGEST_PINHOLE_PX = 30  # the area within the centres of the pixels round it


@dataclass(frozen=True)
class Skeleton:
    """The one-pixel centre lines of a mask, with the area and the confidence of each of its pieces."""

    xy: np.ndarray  # (N, 2) whole pixels
    radius: np.ndarray  # (N,) distance to the mask's edge
    anchors: np.ndarray  # (M, 2) a skeleton pixel of each piece of the mask
    areas: np.ndarray  # (M,) that piece's area
    confidences: np.ndarray  # (M,) that piece's confidence, up to 255, or 0 if no model found it


def skeletonize(mask: np.ndarray, confidence: np.ndarray | None, core: tuple[slice, slice] | None = None) -> Skeleton:
    """Thin a bool mask. `core` is the part that counts, when the mask is a window with a margin around it."""
    rows, columns = core or (slice(0, mask.shape[0]), slice(0, mask.shape[1]))
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    marked = np.pad(mask[top : top + height, left : left + width].view(np.uint8), 1)
    origin = np.array([left - 1, top - 1])
    filled = fill_pinholes(marked)
    places = thin(filled)
    xy = np.column_stack(np.divmod(places, filled.shape[1])[::-1]) + origin
    radius = cv2.distanceTransform(filled, cv2.DIST_L2, 5).ravel()[places] - 0.5

    count, pieces = cv2.connectedComponents(filled)
    box = tuple(slice(max(s.start - o, 0), max(s.stop - o, 0)) for s, o in ((rows, top - 1), (columns, left - 1)))
    in_core = np.flatnonzero(marked[box].view(bool))
    core_y, core_x = np.divmod(in_core, max(marked[box].shape[1], 1))
    core_y, core_x = core_y + box[0].start, core_x + box[1].start
    areas, confidences = np.bincount(pieces[core_y, core_x], minlength=count), np.zeros(count, np.uint8)
    if confidence is not None:
        confidences[pieces[core_y, core_x]] = confidence[core_y + origin[1], core_x + origin[0]]
    outside = np.maximum([columns.start, rows.start] - xy, xy + 1 - [columns.stop, rows.stop]).max(axis=1)
    inmost_first = np.argsort(outside)  # near the margin's edge the skeleton is not the whole mask's
    piece, first = np.unique(pieces.ravel()[places[inmost_first]], return_index=True)
    inside, counted = outside <= 0, areas[piece] > 0
    anchors, piece = xy[inmost_first[first[counted]]], piece[counted]
    return Skeleton(xy[inside], radius[inside], anchors, areas[piece], confidences[piece])


def fill_pinholes(mask: np.ndarray) -> np.ndarray:
    """Fill a mask's tiny holes. The skeleton would go round both sides of one, and count that stretch twice."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [contours[index] for index in np.flatnonzero(hierarchy[0, :, 3] >= 0)] if contours else []
    pinholes = [hole for hole in holes if cv2.contourArea(hole) <= _LARGEST_PINHOLE_PX]
    return cv2.fillPoly(mask.copy(), pinholes, (1,)) if pinholes else mask


def _removable() -> tuple[np.ndarray, np.ndarray]:
    """Tabulate which pixels each of the two passes may remove, by Guo and Hall's rules (CACM, 1989).

    The index has a bit for each neighbour: bit 0 is east, and the rest follow anticlockwise.
    """
    x = [(np.arange(256) >> bit % 8) & 1 == 1 for bit in range(9)]
    crossings = np.sum([~x[i] & (x[i + 1] | x[i + 2]) for i in (0, 2, 4, 6)], axis=0)
    pairs = np.minimum(*(np.sum([x[i] | x[i + 1] for i in range(first, 8, 2)], axis=0) for first in (0, 1)))
    simple = (crossings == 1) & (pairs >= 2) & (pairs <= 3)
    return simple & ~((x[1] | x[2] | ~x[7]) & x[0]), simple & ~((x[5] | x[6] | ~x[3]) & x[4])


_REMOVABLE = _removable()
_BITS = (1 << np.arange(8)).astype(np.uint8)[:, None]


def thin(mask: np.ndarray) -> np.ndarray:
    """Thin a uint8 mask that has an empty border, and return the flat indices of its skeleton.

    The result is that of scikit-image's `thin`, which sweeps the whole picture on every pass. This visits only
    the mask's current edge.
    """
    width = mask.shape[1]
    around = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])[:, None]
    alive = mask.ravel().copy()
    buried = cv2.erode(mask, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))).ravel().view(bool)
    edge = np.flatnonzero(alive.view(bool) & ~buried)
    changed = True
    while changed:
        changed = False
        for removable in _REMOVABLE:
            going = removable[(alive.take(edge + around) * _BITS).sum(axis=0, dtype=np.uint8)]
            gone = edge[going]
            alive[gone] = 0
            beside = (gone + around[::2]).ravel()
            bared = np.sort(beside[buried[beside]])
            buried[bared] = False
            edge = np.concatenate([edge[~going], bared[:1], bared[1:][bared[1:] != bared[:-1]]])
            changed |= len(gone) > 0
    return np.flatnonzero(alive.view(bool))
