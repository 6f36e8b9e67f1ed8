"""The figures for each crack."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from mmcrack.errors import InputError
from mmcrack.images import check_size
from mmcrack.measure.marker import apply_marker
from mmcrack.measure.networks import enclosed_area, network_outlines
from mmcrack.measure.scale import Scale
from mmcrack.measure.trace import Trace
from mmcrack.measure.tracing import trace_mask
from mmcrack.measure.widths import uncertainty_px

MOST_UNCERTAINTY = 1 / 3  # of the width


@dataclass
class Crack:
    """One crack in one picture. docs/measuring.md explains each figure.

    Attributes:
        number: from 1, widest first.
        stretch_lengths, stretch_widths: of each stretch of the trace. They are in millimetres if the crack has
            figures in millimetres, and else in pixels.
        widest: the stretch that has the greatest width.
    """

    number: int
    trace: Trace = field(repr=False, compare=False)
    stretch_lengths: np.ndarray = field(repr=False, compare=False)
    stretch_widths: np.ndarray = field(repr=False, compare=False)
    widest: int = field(repr=False)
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
    width_uncertainty_px: float
    confidence: float | None
    pattern: str
    network_area_px: float | None
    length_mm: float | None = None
    width_mean_mm: float | None = None
    width_p95_mm: float | None = None
    width_max_mm: float | None = None
    area_mm2: float | None = None
    width_uncertainty_mm: float | None = None
    network_area_mm2: float | None = None

    @property
    def unit(self) -> str:
        return "px" if self.length_mm is None else "mm"

    @property
    def width_max(self) -> float:
        """The greatest width, in `unit`."""
        return self.width_max_px if self.width_max_mm is None else self.width_max_mm

    @property
    def centerline(self) -> list[np.ndarray]:
        """An (N, 2) array of x and y for each branch."""
        return [line[:, :2].astype(float) for line in self.trace.lines]


def measure_mask(
    mask: np.ndarray,
    image: np.ndarray | None = None,
    mm_per_px: float | None = None,
    marker_mm: float | None = None,
    confidence: np.ndarray | None = None,
) -> list[Crack]:
    """Measure the cracks of an (H, W) mask, and return them widest first.

    Args:
        image: the RGB uint8 photograph, on which the widths are read.
        mm_per_px: the scale, if it is known.
        marker_mm: the side of an ArUco marker in the photograph, from which to take the scale. If there is no
            usable marker there is a warning, and the figures in millimetres are None.
        confidence: the model's, as in `Result`.
    """
    mask = np.asarray(mask)
    if mask.dtype.kind == "f" and (mask % 1).any():
        raise InputError("This is a map of probabilities, not a mask. Cut it first, as in `probability > 0.5`.")
    mask = np.ascontiguousarray(mask, dtype=bool)
    if mask.ndim != 2 or (image is not None and (image.shape != (*mask.shape, 3) or image.dtype != np.uint8)):
        raise InputError("Expected an (H, W) mask and, if there is one, an RGB uint8 photograph of the same size.")
    check_size("The mask", *mask.shape[::-1])
    scale = None if mm_per_px is None else Scale.uniform(mm_per_px)
    if marker_mm is not None:
        if image is None or scale is not None:
            raise InputError("A marker needs the photograph, and takes the place of a scale in mm per pixel.")
        mask, scale, problem = apply_marker(mask, image, marker_mm)
        if problem:
            warnings.warn(problem, stacklevel=2)
    return ranked([describe(trace, scale) for trace in trace_mask(mask, image, confidence)])


def ranked(cracks: list[Crack]) -> list[Crack]:
    """Sort the cracks of one picture, widest first, and number them."""
    cracks = sorted(cracks, key=lambda crack: (-(crack.width_max_mm or 0), -crack.width_max_px, -crack.length_px))
    for number, crack in enumerate(cracks, start=1):
        crack.number = number
    return cracks


def describe(trace: Trace, scale: Scale | None) -> Crack:
    """Work out a crack's figures. One that lies beyond the horizon of the scale's plane has none in millimetres."""
    lengths, places, widths = trace.lengths, trace.middles[:, :2], trace.middles[:, 2]
    mean, p95, greatest, widest = _statistics(widths, lengths)
    uncertainty, outlines = uncertainty_px(greatest, trace.from_photo), network_outlines(trace)
    crack = Crack(
        number=0,
        trace=trace,
        stretch_lengths=lengths,
        stretch_widths=widths,
        widest=widest,
        length_px=float(lengths.sum()),
        width_mean_px=mean,
        width_p95_px=p95,
        width_max_px=greatest,
        area_px=trace.area_px,
        widest_x=0,
        widest_y=0,
        direction_deg=_direction(trace.points[:, :2]),
        branches=len(trace.lines),
        width_method="photo" if trace.from_photo else "mask",
        too_fine=uncertainty > MOST_UNCERTAINTY * round(greatest, 1),
        width_uncertainty_px=uncertainty,
        confidence=trace.confidence,
        pattern="network" if outlines else "branched" if len(trace.lines) > 1 else "single",
        network_area_px=enclosed_area(outlines) if outlines else None,
    )
    if scale is not None:
        along, pixel_area = scale.along(places, trace.tangents), scale.pixel_area(places)
        if np.isfinite(along * pixel_area).all():
            crack.stretch_lengths, crack.stretch_widths = lengths * along, widths * pixel_area / along
            statistics = _statistics(crack.stretch_widths, crack.stretch_lengths)
            crack.width_mean_mm, crack.width_p95_mm, crack.width_max_mm, crack.widest = statistics
            crack.length_mm = float(crack.stretch_lengths.sum())
            crack.area_mm2 = trace.area_px * float(np.average(pixel_area, weights=lengths * widths + 1e-9))
            crack.width_uncertainty_mm = uncertainty * float((pixel_area / along)[crack.widest])
            crack.network_area_mm2 = enclosed_area([scale.to_mm(outline) for outline in outlines]) or None
    crack.widest_x, crack.widest_y = places[crack.widest].tolist()
    return crack


def _statistics(widths: np.ndarray, lengths: np.ndarray) -> tuple[float, float, float, int]:
    """Return the mean, 95th percentile and greatest of the widths, by length, and the stretch with the greatest."""
    order, lengths = np.argsort(widths), lengths + 1e-9
    passed = lengths[order].cumsum()
    p95, greatest = widths[order[np.searchsorted(passed, 0.95 * passed[-1])]], widths[order[-1]]
    # The greatest width is held over several stretches, and the middle one shows it best.
    holding = np.flatnonzero(widths >= 0.9999 * greatest)
    return float(widths @ lengths / passed[-1]), float(p95), float(greatest), int(holding[len(holding) // 2])


def _direction(places: np.ndarray) -> float:
    """Return the angle of the long axis in degrees, from 0 (level) anticlockwise to below 180."""
    x, y = (places - places.mean(axis=0)).T
    return round(float(np.degrees(np.arctan2(-2 * x @ y, x @ x - y @ y) / 2)), 1) % 180
