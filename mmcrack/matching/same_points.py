"""Reading one line in the photographs of two visits, at the same points and at the same sharpness."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmcrack.inspection.pixels import Reader, box_around
from mmcrack.inspection.records import View
from mmcrack.matching.geometry import is_inside, magnification, project
from mmcrack.measure.paths import stations_along
from mmcrack.measure.sampling import Sampler, array_sampler
from mmcrack.measure.widths import photo_widths

_PIECE = 64  # points that are aligned together
_SURROUND_PX = 40
_LEAST_MATCH = 0.2  # the correlation of the surroundings, below which a piece cannot be aligned
_BLURS = (0.0, 0.5, 0.7, 0.9, 1.2, 1.6, 2.2)
_CLEAR_OF_BORDER_PX = 6


@dataclass(frozen=True)
class ViewPixels:
    """A view, and the function that reads its pixels."""

    view: View
    read: Reader


@dataclass(frozen=True)
class Readings:
    """What two pictures show at each point of a line. Row 0 is the picture that it was found in; row 1 is the other.

    Attributes:
        seen: (N,) whether both pictures show the point.
        darkness: (2, N) how much darker the line is than its two sides, as a share of their brightness.
        noise: (N,) how much the two pictures differ in darkness beside the line.
        widths: (2, N) in pixels of the first picture, with NaN where there is no clear line.
        there: (N, 2) where the point really lies in the other picture.
    """

    seen: np.ndarray
    darkness: np.ndarray
    noise: np.ndarray
    widths: np.ndarray
    there: np.ndarray

    @classmethod
    def unseen(cls, count: int) -> "Readings":
        """Return the readings of `count` points that have not been seen."""
        nothing = np.full((2, count), np.nan)
        return cls(np.zeros(count, bool), nothing.copy(), np.ones(count), nothing, nothing.T.copy())


def read_line(path: np.ndarray, own: ViewPixels, other: ViewPixels, homography: np.ndarray) -> Readings:
    """Read the darkness and the width of a line in both pictures.

    `path` is (N, 3): x, y and width in the `own` picture, with points about two pixels apart. The homography leads from
    that picture to the other. No wall is flat, so each piece of the line is aligned again by itself.
    """
    readings = Readings.unseen(len(path))
    covered = is_inside(path[:, :2], own.view, _CLEAR_OF_BORDER_PX)
    covered &= is_inside(project(homography, path[:, :2]), other.view, _CLEAR_OF_BORDER_PX)
    for piece in np.array_split(np.arange(len(path)), -(-len(path) // _PIECE)):
        if covered[piece].any():
            _read_piece(path[piece], own, other, homography, readings, piece)
    readings.seen[:] &= covered
    return readings


def _read_piece(
    path: np.ndarray, own: ViewPixels, other: ViewPixels, homography: np.ndarray, readings: Readings, at: np.ndarray
) -> None:
    """Read one piece of a line into `readings` at the indices `at`. A piece that cannot be aligned stays unseen."""
    box = box_around(path[:, :2], _SURROUND_PX + 1.5 * path[:, 2].max(), own.view)
    if box is None or min(box[2:]) < 2 * _CLEAR_OF_BORDER_PX:
        return
    first, local = _grey(own.read(box, box[2:])), path - [box[0], box[1], 0]
    from_box = homography @ [[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]]
    search = round(max(6, 0.005 * np.hypot(own.view.width, own.view.height)))
    aligned = _aligned(first, other, from_box, min(search, 40))
    if aligned is None:
        return
    second, valid, from_box = aligned
    off_line = valid & ~_near(local, first.shape)
    first, second = _equalised(first, second, off_line if off_line.sum() > 200 else valid)

    stations = stations_along(local)
    samplers = [array_sampler(picture) for picture in (first, second)]
    rough = np.maximum(local[:, 2] + 2, 4)
    reach = local[:, 2] / 2 + 2.5
    for row, sampler in enumerate(samplers):
        readings.widths[row, at] = photo_widths(stations, sampler, rough, stations.branch)
    beside = [
        [
            _darkness(sampler, stations.places + stations.normals * (side * reach)[:, None], stations.normals, reach)
            for sampler in samplers
        ]
        for side in (0, -3, 3)
    ]
    readings.darkness[:, at] = beside[0]
    readings.noise[at] = 1.48 * np.median(np.abs([mine - theirs for mine, theirs in beside[1:]]))
    readings.seen[at], readings.there[at] = True, project(from_box, local[:, :2])


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _aligned(
    first: np.ndarray, other: ViewPixels, homography: np.ndarray, search: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Align the other picture with the grey patch `first`, by a shift of up to `search` pixels.

    Return the aligned patch, the mask of where it has data, and the corrected homography. Return None if no shift fits.
    """
    height, width = first.shape
    corners = project(
        homography, np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [width + 2 * search, height + 2 * search] - search
    )
    if not np.isfinite(corners).all() or not (box := box_around(corners, 4, other.view)):
        return None
    # A much finer picture is shrunk first, or its grain would alias.
    zoom = min(1.4 / magnification(homography, np.array([width, height]) / 2), 1)
    size = max(round(box[2] * zoom), 1), max(round(box[3] * zoom), 1)
    source, (x, y) = _grey(other.read(box, size)), (size[0] / box[2], size[1] / box[3])
    to_source = np.array([[x, 0, x * (0.5 - box[0]) - 0.5], [0, y, y * (0.5 - box[1]) - 0.5], [0, 0, 1]])

    def laid(picture: np.ndarray, shift: np.ndarray, grown: int, border: int) -> np.ndarray:
        matrix = to_source @ homography @ _shift_matrix(shift - grown)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            picture, matrix, (width + 2 * grown, height + 2 * grown), flags=flags, borderMode=border
        )

    def has_data(shift: np.ndarray, grown: int) -> np.ndarray:
        return laid(np.full_like(source, 255), shift, grown, cv2.BORDER_CONSTANT) > 250

    wide = _band_pass(laid(source, np.zeros(2), search, cv2.BORDER_REPLICATE), 1, 4) * has_data(np.zeros(2), search)
    # Clipped, so that the surface decides the alignment, and not the crack, which may have changed.
    match = cv2.matchTemplate(wide.clip(-2, 2), _band_pass(first, 1, 4).clip(-2, 2), cv2.TM_CCORR_NORMED)
    _, best, _, (column, row) = cv2.minMaxLoc(match)
    share = has_data(np.zeros(2), 0).mean()
    if not best > _LEAST_MATCH * share**0.5 or not (0 < column < 2 * search and 0 < row < 2 * search):
        return None
    shift = (
        np.array(
            [
                column + _peak_offset(match[row, column - 1 : column + 2]),
                row + _peak_offset(match[row - 1 : row + 2, column]),
            ]
        )
        - search
    )
    return laid(source, shift, 0, cv2.BORDER_REPLICATE), has_data(shift, 0), homography @ _shift_matrix(shift)


def _shift_matrix(shift: np.ndarray) -> np.ndarray:
    return np.array([[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])


def _peak_offset(values: np.ndarray) -> float:
    """Return the offset, from the middle value, of the peak of the parabola through three values."""
    return float((values[0] - values[2]) / min(2 * (values[0] - 2 * values[1] + values[2]), -1e-9))


def _band_pass(picture: np.ndarray, fine: float, coarse: float) -> np.ndarray:
    """Keep only the detail between two blur sizes (a difference of Gaussians)."""
    values = picture.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), fine) - cv2.GaussianBlur(values, (0, 0), coarse)


def _near(path: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the mask of the pixels on or near the path."""
    line = [np.rint(path[:, :2]).astype(np.int32)]
    return cv2.polylines(np.zeros(shape, np.uint8), line, False, (1,), int(path[:, 2].max()) + 16).view(bool)


def _equalised(first: np.ndarray, second: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Blur the sharper patch to match the other, and give the second the first's contrast, judged on `surface`."""
    logs = [np.log(patch.astype(np.float32) + 4) for patch in (first, second)]
    coarse = [_band_pass(each, 2.5, 6)[surface] for each in logs]
    gain = float(np.clip((coarse[0].std() + 1e-3) / (coarse[1].std() + 1e-3), 0.75, 1.33))
    logs[1] = (logs[1] - logs[1][surface].mean()) * gain + logs[0][surface].mean()
    fine = [_band_pass(each, 0.8, 2.5) for each in logs]
    sharper = int(fine[1][surface].std() > fine[0][surface].std())
    blurred = [cv2.GaussianBlur(fine[sharper], (0, 0), sigma) if sigma else fine[sharper] for sigma in _BLURS]
    sigma = _BLURS[int(np.argmin([abs(each[surface].std() - fine[1 - sharper][surface].std()) for each in blurred]))]
    patches = [np.exp(each) - 4 for each in logs]
    if sigma:
        patches[sharper] = cv2.GaussianBlur(patches[sharper], (0, 0), sigma)
    return cv2.convertScaleAbs(patches[0].clip(0)), cv2.convertScaleAbs(patches[1].clip(0))


def _darkness(photo: Sampler, places: np.ndarray, normals: np.ndarray, reach: np.ndarray) -> np.ndarray:
    profile = photo(places, normals * reach[:, None], np.array([-1.4, -1, 1, 1.4, -0.3, 0, 0.3])).astype(float)
    return 1 - profile[:, 4:].mean(axis=1) / (profile[:, :4].mean(axis=1) + 1)
