"""Turning branches of skeleton pixels into centre lines of the right length.

A skeleton is true along a crack, but it stops short of the ends, bends into their corners, and meets its
branches off centre. So each branch is trimmed at both ends, then carried straight on: to the mask's edge, or to
where the lines of a junction's branches cross.
"""

from dataclasses import dataclass

import numpy as np

from mmcrack.measure.graph import Branches
from mmcrack.measure.sampling import Sampler, reach_inside
from mmcrack.measure.strands import chain_branches
from mmcrack.measure.trace import unit

_VERTEX_SPACING = 5  # closer vertices would measure the pixel grid's staircase


@dataclass(frozen=True)
class Stations:
    """The places at which widths are read: every second skeleton pixel that is clear of ends and junctions."""

    places: np.ndarray  # (S, 2)
    normals: np.ndarray  # (S, 2) unit vectors across the crack
    radius: np.ndarray  # (S,) the distance to the mask's edge
    branch: np.ndarray  # (S,)
    step: np.ndarray  # (S,) counts skeleton pixels, along one strand after another


@dataclass(frozen=True)
class Centerlines:
    """The centre line of every branch, as a polyline, with the stations along them."""

    vertices: np.ndarray  # (V, 2) polylines, one branch after another
    vertex_branch: np.ndarray  # (V,)
    vertex_step: np.ndarray  # (V,) as `Stations.step`
    stations: Stations
    strand: np.ndarray  # (B,) for each branch: the chain of branches that it is part of


@dataclass(frozen=True)
class _Ends:
    """The two ends of every branch. Each array is (2, B): the first ends, and then the last."""

    index: np.ndarray  # into `Branches.pixels`
    is_free: np.ndarray  # the crack stops here
    is_joined: np.ndarray  # it meets other branches here. Where a ring was cut open, it is neither.
    radius: np.ndarray  # the mask's radius here, or the branch's mean if that is more
    bent_px: np.ndarray  # how far from here the skeleton cannot be trusted

    @property
    def span(self) -> np.ndarray:
        """(B,): how many steps lie between the two ends."""
        return self.index[1] - self.index[0]

    @property
    def trimmed(self) -> np.ndarray:
        """The index of each end once its bent part is cut off. At least a third of a branch is left."""
        return self.index + np.minimum(self.bent_px, self.span / 3).astype(int) * [[1], [-1]]


@dataclass(frozen=True)
class _Course:
    """The path of every branch. Each array has a row for each entry of `Branches.pixels`."""

    pixels: np.ndarray  # (N, 2) the skeleton's own x and y
    points: np.ndarray  # (N, 2) the same, smoothed
    tangents: np.ndarray  # (N, 2) unit vectors along the branch
    radius: np.ndarray  # (N,) the distance to the mask's edge
    past_start: np.ndarray  # (N,) the steps since the branch's trimmed start, or -1 in a part that is trimmed off


def centerlines(branches: Branches, xy: np.ndarray, radius: np.ndarray, mask: Sampler) -> Centerlines:
    """Draw the centre lines of all branches. `xy` and `radius` have a row for each skeleton pixel."""
    ends = _find_ends(branches, radius[branches.pixels])
    course = _find_course(branches, ends, xy[branches.pixels].astype(float), radius[branches.pixels])
    outward = course.tangents[ends.trimmed] * np.array([-1, 1])[:, None, None]
    tips = _find_tips(branches, ends, course, outward, mask)
    strand, step = chain_branches(branches, outward, _main_crack_weight(ends))

    # Each polyline is its first tip, its inner vertices, and its last tip.
    inner, every_branch = _inner_vertices(branches, ends, course), np.arange(len(ends.span))
    vertex_branch = np.concatenate([every_branch, branches.branch[inner], every_branch])
    order = np.argsort(vertex_branch, kind="stable")
    vertices = np.concatenate([tips[0], course.points[inner], tips[1]])
    vertex_step = step[np.concatenate([ends.index[0], inner, ends.index[1]])]
    stations = _place_stations(branches, ends, course, step)
    return Centerlines(vertices[order], vertex_branch[order], vertex_step[order], stations, strand)


def _find_ends(branches: Branches, radius: np.ndarray) -> _Ends:
    index = np.stack([branches.first, branches.last])
    degree = branches.degree[branches.pixels[index]]
    is_free, is_joined = degree < 2, degree > 2
    typical = np.maximum(radius[index], np.bincount(branches.branch, radius) / (index[1] - index[0] + 1))
    return _Ends(index, is_free, is_joined, typical, is_free * (1.2 * typical + 2) + is_joined * (2 * typical + 1))


def _find_course(branches: Branches, ends: _Ends, pixels: np.ndarray, radius: np.ndarray) -> _Course:
    index = np.arange(len(pixels))
    (first, last), (start, stop) = ends.index[:, branches.branch], ends.trimmed[:, branches.branch]
    points = _smooth(pixels, np.minimum(2, np.minimum(index - first, last - index)))
    baseline = (radius + 4).astype(int)
    ahead, behind = (np.clip(index + step, start, stop) for step in (baseline, -baseline))
    past_start = np.where((index >= start) & (index <= stop), index - start, -1)
    return _Course(pixels, points, unit(points[ahead] - points[behind]), radius, past_start)


def _find_tips(branches: Branches, ends: _Ends, course: _Course, outward: np.ndarray, mask: Sampler) -> np.ndarray:
    """Carry each trimmed end straight on in its `outward` direction. Returns the (2, B, 2) places reached."""
    anchors, tips, free, joined = course.points[ends.trimmed], course.pixels[ends.index], ends.is_free, ends.is_joined
    tips[free] = _carry_to_edge(anchors[free], outward[free], tips[free], ends.radius[free], mask)
    junctions, radius = branches.pixels[ends.index[joined]], course.radius[ends.index[joined]]
    tips[joined] = _carry_to_junction(junctions, anchors[joined], outward[joined], tips[joined], radius, mask)
    return tips


def _main_crack_weight(ends: _Ends) -> np.ndarray:
    """Rate each branch by its width. One that soon comes to a free end is a side branch, however wide it is."""
    length_share = np.minimum(ends.span / (6 * ends.radius.max(axis=0) + 20), 1)
    return ends.radius.mean(axis=0) * np.where(ends.is_free.any(axis=0), length_share, 1)


def _inner_vertices(branches: Branches, ends: _Ends, course: _Course) -> np.ndarray:
    """Return the indices of every fifth point of each trimmed branch, and of its last."""
    is_vertex = (course.past_start >= 0) & (course.past_start % _VERTEX_SPACING == 0)
    is_vertex[ends.trimmed[1]] = True
    is_stub = ends.is_joined.all(axis=0) & (ends.span < ends.bent_px.sum(axis=0))  # it has no course of its own
    return np.flatnonzero(is_vertex & ~is_stub[branches.branch])


def _place_stations(branches: Branches, ends: _Ends, course: _Course, step: np.ndarray) -> Stations:
    to_ends = np.abs(np.arange(len(step)) - ends.index[:, branches.branch])
    is_clear = (to_ends >= (ends.bent_px * ends.is_joined)[:, branches.branch]).all(axis=0)
    chosen = is_clear & (course.past_start >= 0) & (course.past_start % 2 == 0)
    normals = course.tangents[chosen, ::-1] * [-1, 1]
    return Stations(course.points[chosen], normals, course.radius[chosen], branches.branch[chosen], step[chosen])


def _smooth(points: np.ndarray, half_window: np.ndarray) -> np.ndarray:
    sums, index = np.vstack([[0, 0], points.cumsum(axis=0)]), np.arange(len(points))
    return (sums[index + half_window + 1] - sums[index - half_window]) / (2 * half_window + 1)[:, None]


def _carry_to_edge(
    anchors: np.ndarray, outward: np.ndarray, tips: np.ndarray, radius: np.ndarray, mask: Sampler
) -> np.ndarray:
    """Return the point at which a ray from each anchor leaves the mask."""
    trimmed = np.hypot(*(tips - anchors).T)
    reach = reach_inside(mask, anchors, outward, trimmed + 2 * radius + 2)
    # Where the crack turns within the trimmed stretch, the ray leaves by its side: the skeleton's tip is better.
    return np.where((reach < 0.7 * trimmed)[:, None], tips, anchors + outward * reach[:, None])


def _carry_to_junction(
    junctions: np.ndarray,
    anchors: np.ndarray,
    outward: np.ndarray,
    tips: np.ndarray,
    radius: np.ndarray,
    mask: Sampler,
) -> np.ndarray:
    """Find the point nearest to all the lines that run into each junction, by least squares."""
    names, junction = np.unique(junctions, return_inverse=True)
    across = np.eye(2) - outward[:, :, None] * outward[:, None, :]
    matrices, pulls = np.tile(0.02 * np.eye(2), (len(names), 1, 1)), np.zeros((len(names), 2, 1))
    np.add.at(matrices, junction, across)
    np.add.at(pulls, junction, across @ (anchors - tips)[:, :, None])
    shift = np.linalg.solve(matrices, pulls)[junction, :, 0]
    is_inside = (np.hypot(*shift.T) < 3 * radius) & (mask(tips, shift, np.ones(1))[:, 0] > 127)
    return tips + shift * is_inside[:, None]
