"""What has changed in one crack, between two pictures of it from different visits."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import label, uniform_filter1d

from mmcrack.inspection.pictures import Finding, Picture
from mmcrack.matching.geometry import magnification
from mmcrack.matching.same_points import Readings, ViewPixels, read_line
from mmcrack.measure.paths import resampled
from mmcrack.measure.proximity import TraceIndex

_SPACING_PX = 2
LEAST_LENGTH_PX = 12  # of a new stretch, in the coarser of the two pictures
_LEAST_WIDENING, _LEAST_WIDENING_PX = 0.14, 0.28  # a share of the width, and pixels of the coarser picture
_FAINT = 0.35  # a line with less than this share of its darkness was not there
_DARKNESS_POINTS, _WIDTH_POINTS, _FEWEST_WIDTH_POINTS = 7, 60, 15
_SCATTERS = 3.5  # a widening must be this many times its own random error


@dataclass(eq=False)
class Comparison:
    """One crack of one picture, looked for in a picture of the other visit. Each array has an entry for each point.

    Attributes:
        places: (N, 2) along its lines, one after another.
        line: the line that each point is on.
        lengths: the length of crack that each point represents, in the crack's unit.
        counted: whether the totals take the point from this picture.
        seen: whether the other picture shows the place.
        absent: whether the other picture shows the place, but has no line there.
        partner: the index of the other picture's finding that the point lies on, or -1.
        widths: (2, N) in this picture and in the other, in the crack's unit.
        unit_px: how many of that unit make a pixel of the coarser picture.
    """

    finding: Finding
    picture: Picture
    other: Picture
    places: np.ndarray
    line: np.ndarray
    lengths: np.ndarray
    counted: np.ndarray
    seen: np.ndarray
    absent: np.ndarray
    partner: np.ndarray
    widths: np.ndarray
    unit_px: float
    widening: "Widening | None" = field(init=False)

    def __post_init__(self) -> None:
        self.widening = find_widening(self.widths, self.unit_px)


@dataclass(frozen=True)
class Widening:
    """The part of a crack that has most certainly widened.

    Attributes:
        here, there: its width in this picture and in the other.
        least: the smallest change that would count as wider.
        points: the indices of its points in the `Comparison`.
    """

    here: float
    there: float
    least: float
    points: np.ndarray

    @property
    def certainty(self) -> float:
        """The change in width divided by the least that counts. Above 1, the crack is wider."""
        return (self.here - self.there) / self.least


def compare_crack(
    finding: Finding,
    pictures: tuple[Picture, Picture],
    pixels: tuple[ViewPixels, ViewPixels],
    homography: np.ndarray,
    index: TraceIndex,
) -> Comparison:
    """Look for a crack of the first picture in the second. `index` holds the second's traces."""
    crack = finding.crack
    paths = [resampled(line, _SPACING_PX) for line in crack.trace.lines]
    read = [read_line(path, *pixels, homography) for path in paths]
    places = np.concatenate(paths)[:, :2]
    seen, there = (np.concatenate([getattr(each, name) for each in read]) for name in ("seen", "there"))
    zoom = magnification(homography, places[seen].mean(axis=0)) if seen.any() else 1.0
    coarse = max(1 / zoom, 1)
    partner = np.full(len(places), -1)
    partner[seen] = index.find(there[seen], 3 * max(zoom, 1))[0]

    line = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    lengths_px = np.concatenate(
        [np.full(len(path), np.hypot(*np.diff(path[:, :2], axis=0).T).sum() / len(path)) for path in paths]
    )
    absent = np.concatenate([_is_absent(each) for each in read]) & (partner < 0)
    # A short run of absent points may be only a stone, or a shadow that has moved.
    run = label(absent)[0]
    absent &= np.bincount(run, lengths_px)[run] >= LEAST_LENGTH_PX * coarse / 2

    stretch = TraceIndex([crack.trace]).find(places)[1]
    along = (crack.stretch_lengths / np.maximum(crack.trace.lengths, 1e-6))[stretch]
    across = (crack.stretch_widths / np.maximum(crack.trace.middles[:, 2], 1e-6))[stretch]
    widths = np.concatenate([each.widths for each in read], axis=1) * across
    widths[:, ~seen | absent] = np.nan
    unit_px = coarse * float(np.median(across))
    return Comparison(
        finding,
        *pictures,
        places,
        line,
        lengths_px * along,
        finding.counted[stretch],
        seen,
        absent,
        partner,
        widths,
        unit_px,
    )


def _is_absent(readings: Readings) -> np.ndarray:
    """Say for each point whether the line is clear in its own picture but does not show in the other."""
    here, there = uniform_filter1d(np.nan_to_num(readings.darkness), _DARKNESS_POINTS, axis=1, mode="nearest")
    return readings.seen & (there < _FAINT * here) & (here - there > np.maximum(1.5 * readings.noise, 0.02))


def find_widening(widths: np.ndarray, unit_px: float) -> Widening | None:
    """Find the part of the crack that has most certainly widened, or return None if too few widths were read.

    `widths` is (2, N), with the later widths first.
    A change counts only if it is well above the scatter of the changes from one short piece to the next.
    """
    points = np.flatnonzero(~np.isnan(widths).any(axis=0))
    if len(points) < _FEWEST_WIDTH_POINTS:
        return None
    here, there = widths[:, points]
    pieces = np.array([np.median(each) for each in np.array_split(here - there, max(len(points) // 8, 3))])
    scatter = 1.05 * float(np.median(np.abs(np.diff(pieces))))
    size = min(_WIDTH_POINTS, len(points))
    candidates = []
    for start in np.unique(np.linspace(0, len(points) - size, 2 * len(points) // size).astype(int)):
        part = slice(start, start + size)
        width, change = float(np.median(here[part])), float(np.median((here - there)[part]))
        least = max(_LEAST_WIDENING * (width - change), _LEAST_WIDENING_PX * unit_px)
        least = max(least, _SCATTERS * scatter / (size / 8) ** 0.5)
        candidates.append(Widening(width, width - change, least, points[part]))
    return max(candidates, key=lambda candidate: candidate.certainty)
