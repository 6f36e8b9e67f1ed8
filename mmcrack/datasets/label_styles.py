"""The public sets disagree about how wide a crack is. These keep of each label only what can be trusted.

Each takes an RGB picture and its boolean mask, and returns 0, 1, or IGNORED where the label says nothing.
"""

import cv2
import numpy as np
from skimage.graph import MCP_Geometric
from skimage.morphology import skeletonize

from mmcrack.labels import IGNORED
from mmcrack.synthetic.canvas import blur, grow, surface_around


def exact(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Trust every pixel of a label that follows the crack's edges."""
    return mask.astype(np.uint8)


def line(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Trust a label that is a thin line, and ignore the pixels beside it, which may be crack too."""
    return _trusting(grow(mask, 1), doubtful=grow(mask, 4))


def outline(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Reduce a loose outline to the darkest line through it, as wide as that line is dark."""
    if not mask.any():
        return mask.astype(np.uint8)
    grey, region = _grey(image, 0.8), grow(mask, 2)
    darkness = (surface_around(grey, region, 61) - grey).clip(0)
    line = _darkest_line(darkness, region)
    on_line = line.astype(np.float32)
    depth = cv2.blur(darkness * on_line, (31, 31)) / np.maximum(cv2.blur(on_line, (31, 31)), 1e-6)
    dark = (darkness > 0.36 * depth) & (depth > 0)
    pieces = cv2.connectedComponents((dark & region | line).view(np.uint8))[1]
    crack = np.isin(pieces, pieces[line]) | grow(line, 1)
    # Fine branches often leave the outline, so dark pixels near it are not called crack-free.
    return _trusting(crack, doubtful=grow(crack, 1) | grow(dark & grow(mask, 12), 1) | mask & ~grow(crack, 6))


def _darkest_line(darkness: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Find the cheapest paths between the ends of each piece of the region, where a dark pixel costs least."""
    skeleton = skeletonize(blur(region.astype(np.float32), 2) > 0.5) & region
    ends = np.argwhere(
        skeleton
        & (cv2.boxFilter(skeleton.view(np.uint8), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) == 2)
    )
    pieces = cv2.connectedComponents(region.view(np.uint8))[1][tuple(ends.T)]
    search = MCP_Geometric(np.where(region, 1 / (darkness / (darkness[region].mean() + 1) + 0.15) ** 2, np.inf))
    search.find_costs(ends[np.unique(pieces, return_index=True)[1]].tolist())
    line = np.zeros_like(region)
    for end in ends.tolist():
        line[tuple(np.transpose(search.traceback(end)))] = True
    # At each end the path crosses plain surface on its way to the crack.
    return line & (darkness > 0.2 * np.median(darkness[line])) if line.any() else line


def unlabelled(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Label a close-up that is known to hold a crack, by taking its long dark regions as crack."""
    grey = _grey(image, 1.5)
    surface, darkest = np.percentile(grey, [60, 0.5])
    darkness = (surface - grey) / max(surface - darkest, 1)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats((darkness > 0.42).view(np.uint8))
    is_long = boxes[:, 2:4].max(axis=1) > min(grey.shape) / 4
    crack = is_long[pieces] & (pieces > 0)
    if not 0 < crack.mean() < 0.3:
        return np.full(grey.shape, IGNORED, np.uint8)
    return _trusting(crack, doubtful=grow(darkness > 0.3, 1))


STYLES = {style.__name__: style for style in (exact, line, outline, unlabelled)}


def _trusting(crack: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    return np.where(crack, 1, doubtful * IGNORED).astype(np.uint8)


def _grey(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), sigma)
