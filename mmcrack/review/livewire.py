"""Following a crack in the photograph between two places that a person has clicked."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from mmcrack.errors import InputError
from mmcrack.inspection.pixels import Reader, box_around
from mmcrack.inspection.records import View
from mmcrack.measure.paths import trace_path
from mmcrack.measure.sampling import array_sampler
from mmcrack.measure.trace import Trace

_SHORTEST_PX, _LONGEST_PX = 4, 8000
_COARSE_CELLS = 60_000  # the size of the first, coarse search, which finds the corridor for the second
_MODEL_PIXELS = 700_000
_WIDEST_LINE_PX = 21  # a wider crack is found by the model alone, not by its darkness


def follow_crack(
    read: Reader, view: View, ends: np.ndarray, slack: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]
) -> Trace:
    """Trace and measure the most crack-like line between two places.

    Args:
        ends: (2, 2) their x and y.
        slack: (2,) how many pixels each may be moved to land on the crack.
        predict: a model's crack probabilities for an RGB picture.
    """
    span = float(np.hypot(*(ends[1] - ends[0])))
    box = box_around(ends, min(0.35 * span, 300) + 40, view)
    if box is None or not _SHORTEST_PX <= span <= _LONGEST_PX:
        raise InputError(f"Click two places on the crack that are {_SHORTEST_PX} to {_LONGEST_PX:,} pixels apart.")
    image = read(box, box[2:])
    grey, corner = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.array(box[:2])
    zoom = min((_MODEL_PIXELS / grey.size) ** 0.5, 1)
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    probability = cv2.convertScaleAbs(predict(small), alpha=255)
    likeness = _crack_likeness(grey, probability)
    start, stop = (_snapped(likeness, end - corner, reach) for end, reach in zip(ends, slack, strict=True))
    path = _cheapest_path(likeness, start, stop)

    inside = cv2.distanceTransform((probability > 127).view(np.uint8), cv2.DIST_L2, 3)
    x, y = np.minimum((path * zoom).astype(int), np.array(inside.shape[::-1]) - 1).T
    rough = np.maximum(2 * cv2.dilate(inside, np.ones((5, 5), np.uint8))[y, x] / zoom, 4)
    trace = trace_path(np.column_stack([path, rough]), array_sampler(grey))
    trace.lines[0][:, :2] += corner
    return trace


def _crack_likeness(grey: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Return a uint8 map that is high on thin dark lines, and along the middle of what the model marks."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1.0)
    surface = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((_WIDEST_LINE_PX,) * 2, np.uint8))
    darkness = cv2.divide(cv2.subtract(surface, smooth), cv2.max(surface, 30), scale=255)
    usual, darkest = np.percentile(darkness[::3, ::3], [50, 99.8])
    gain = 128 / max(darkest - usual, 4)
    marked = cv2.resize(cv2.GaussianBlur(probability, (0, 0), 1.5), grey.shape[::-1])
    return cv2.addWeighted(darkness, gain, marked, 0.5, -usual * gain)


def _snapped(likeness: np.ndarray, place: np.ndarray, reach: float) -> np.ndarray:
    """Return the (x, y) of the most crack-like pixel near the place. A nearer one is preferred."""
    centre = np.rint(place).clip(0, np.array(likeness.shape[::-1]) - 1).astype(int)
    radius = int(min(reach, 60))
    left, top = np.maximum(centre - radius, 0)
    near = likeness[top : centre[1] + radius + 1, left : centre[0] + radius + 1]
    y, x = np.indices(near.shape)
    best = (near - 80 * np.hypot(x + left - centre[0], y + top - centre[1]) / max(radius, 1)).argmax()
    return np.array([x.ravel()[best] + left, y.ravel()[best] + top])


def _cheapest_path(likeness: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Return the most crack-like (N, 2) path from `start` to `stop`.

    A small map is searched whole. In a large one, only a corridor that a coarser search has found is searched.
    """
    step = int(np.ceil((likeness.size / _COARSE_CELLS) ** 0.5))
    if step == 1:
        return _search(likeness, np.arange(likeness.size), start, stop)
    pooled = cv2.dilate(likeness, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    corridor = np.zeros(pooled.shape, np.uint8)
    corridor[tuple(_search(pooled, np.arange(pooled.size), start // step, stop // step).T[::-1])] = 1
    rows, columns = np.nonzero(cv2.dilate(corridor, np.ones((3, 3) if step > 4 else (7, 7), np.uint8)))
    down, right = np.indices((step, step)).reshape(2, -1)
    y, x = (rows[:, None] * step + down).ravel(), (columns[:, None] * step + right).ravel()
    inside = (y < likeness.shape[0]) & (x < likeness.shape[1])
    return _search(likeness, np.sort(y[inside] * likeness.shape[1] + x[inside]), start, stop)


def _search(likeness: np.ndarray, pixels: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Return the (N, 2) cheapest path of x and y through the `pixels`, which are sorted flat indices."""
    width, count = likeness.shape[1], len(pixels)
    cost, column = 1 / (likeness.ravel()[pixels] / 255 + 0.08) ** 2, pixels % width
    moves = np.array([(1, 0), (-1, 1), (0, 1), (1, 1)])
    wanted = pixels[:, None] + moves @ [1, width]
    other = np.searchsorted(pixels, wanted.T).T.clip(max=count - 1)
    exists = (pixels[other] == wanted) & (np.abs(column[other] - column[:, None]) <= 1)
    weights = np.where(exists, (cost[:, None] + cost[other]) * np.hypot(*moves.T), np.inf)
    graph = csr_array(
        (weights.ravel(), other.ravel().astype(np.int32), np.arange(0, 4 * count + 1, 4, dtype=np.int32)),
        (count, count),
    )
    first, last = np.searchsorted(pixels, [start @ [1, width], stop @ [1, width]])
    previous = dijkstra(graph, directed=False, indices=last, return_predecessors=True)[1]
    path = [first]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return np.column_stack(np.divmod(pixels[path], width)[::-1])
