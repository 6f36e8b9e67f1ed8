"""An ArUco marker of known size, lying in the surface: printing one, and finding it."""

import contextlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from mmcrack.errors import InputError
from mmcrack.files import atomic_path
from mmcrack.measure.scale import Scale

_CELLS = 6  # four by four, and a black border
_CLEARED = 1.75  # times the marker's side: the cut-out paper, and the shadow of its edge
_PAGE_MM = (210, 279)  # fits both A4 and Letter
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_MOST_DISAGREEMENT = 1.2
LARGEST_MM = 130


def _dictionary() -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


def marker_image(cell_px: int, number: int = 0) -> np.ndarray:
    """Draw the marker, with a white border one cell wide."""
    marker = cv2.aruco.generateImageMarker(_dictionary(), number, _CELLS * cell_px)
    return np.pad(marker, cell_px, constant_values=255)


def write_marker_page(path: Path, side_mm: float) -> None:
    """Write a PDF or PNG page that prints the marker's black square at `side_mm`."""
    if not 10 <= side_mm <= LARGEST_MM or path.suffix.lower() not in (".pdf", ".png"):
        raise InputError(f"A marker is from 10 to {LARGEST_MM} mm wide, and is written as .pdf or .png.")
    cell = round(side_mm / _CELLS * 12)
    px_per_mm = cell * _CELLS / side_mm
    page = Image.new("L", (round(_PAGE_MM[0] * px_per_mm), round(_PAGE_MM[1] * px_per_mm)), 255)
    x, y, to_cut = page.width // 2, page.height // 2, 4.5 * cell
    page.paste(Image.fromarray(marker_image(cell)), (x - 4 * cell, y - 4 * cell))
    draw = ImageDraw.Draw(page)
    draw.rectangle((x - to_cut, y - to_cut, x + to_cut, y + to_cut), outline=0)
    text = (
        f"Print at 100%, and check that the black square is {side_mm:g} mm wide.\n"
        f"Cut along the line, and lay it flat on the surface.\nmmcrack predict ... --marker-mm {side_mm:g}"
    )
    draw.multiline_text((x, 15 * px_per_mm), text, 0, anchor="ma", align="center", font_size=4.5 * px_per_mm)
    with atomic_path(path) as partial:
        page.convert("1", dither=Image.Dither.NONE).save(
            partial, dpi=(25.4 * px_per_mm,) * 2, title=f"{side_mm:g} mm marker"
        )


def apply_marker(mask: np.ndarray, image: np.ndarray, side_mm: float) -> tuple[np.ndarray, Scale | None, str]:
    """Take the scale from the marker in a picture.

    Returns the mask with every marker cleared from it, the scale, and if there is no scale, why not.
    """
    to_mm = Scale.uniform(side_mm).homography
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    found = _detect(grey)
    if not found:
        return mask, None, "No marker was found in this picture."
    cleared = mask.astype(np.uint8)
    for corners, _ in found:
        to_pixels = cv2.getPerspectiveTransform(_SQUARE, corners)
        paper = cv2.perspectiveTransform((_SQUARE[None] - 0.5) * _CLEARED + 0.5, to_pixels)
        cv2.fillConvexPoly(cleared, np.rint(paper).astype(np.int32), (0,))
    sides = [cv2.contourArea(corners) ** 0.5 for corners, _ in found]
    corners, number = max(found, key=lambda marker: cv2.contourArea(marker[0]))
    homography = to_mm @ np.linalg.inv(_align(grey, corners, number))
    homography /= homography[2] @ [*corners.mean(axis=0), 1]
    scale = Scale(homography, f"{side_mm / max(sides):.3g} mm per pixel at a {side_mm:g} mm marker")
    for other, _ in found:
        side = cv2.contourArea(scale.to_mm(other).astype(np.float32)) ** 0.5
        if not 1 / _MOST_DISAGREEMENT < side / side_mm < _MOST_DISAGREEMENT:
            return cleared.view(bool), None, "This picture shows markers of different sizes, so none gives its scale."
    return cleared.view(bool), scale, ""


def _detect(grey: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Find the four corners and the number of each marker."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.errorCorrectionRate = 0  # a brick taken for a marker would give a wrong scale without a word
    parameters.maxErroneousBitsInBorderRate = 0.1
    parameters.minMarkerDistanceRate = 0.03  # by default the edge of its paper can hide a marker
    parameters.minOtsuStdDev = 20
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, numbers, _ = cv2.aruco.ArucoDetector(_dictionary(), parameters).detectMarkers(grey)
    return [(points.reshape(4, 2), int(numbers.ravel()[index])) for index, points in enumerate(corners)]


def _align(grey: np.ndarray, corners: np.ndarray, number: int) -> np.ndarray:
    """Fit the homography from the unit square to the picture, using all of the marker's edges.

    Four corners alone are not enough: far from the marker, a tenth of a pixel's error in them is several per cent.
    """
    cell = int(np.clip(cv2.contourArea(corners) ** 0.5 / _CELLS, 8, 40)) // 2 * 2
    template = marker_image(cell, number)[cell // 2 : -cell // 2, cell // 2 : -cell // 2]
    to_template = cv2.getPerspectiveTransform(_SQUARE, _SQUARE * _CELLS * cell + (cell - 1) / 2)
    to_picture = cv2.getPerspectiveTransform(_SQUARE, corners)
    flat = cv2.warpPerspective(
        grey,
        to_picture @ np.linalg.inv(to_template),
        template.shape[::-1],
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    correction = np.eye(3, dtype=np.float32)
    with contextlib.suppress(cv2.error):  # raised when it does not converge; the corners then stand
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6)
        correction = cv2.findTransformECC(template, flat, correction.copy(), cv2.MOTION_HOMOGRAPHY, stop)[1]
    return to_picture @ np.linalg.inv(to_template) @ correction @ to_template
