"""From branches of skeleton pixels to centre lines of the right length.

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
    vertices: np.ndarray  # (V, 2) polylines, one branch after another
    vertex_branch: np.ndarray  # (V,)
    vertex_step: np.ndarray  # (V,) as `Stations.step`
    stations: Stations
    strand: np.ndarray  # (B,) for each branch: the chain of branches that it is part of


def centerlines(branches: Branches, xy: np.ndarray, radius: np.ndarray, mask: Sampler) -> Centerlines:
    branch, index = branches.branch, np.arange(len(branches.pixels))
    raw, radius = xy[branches.pixels].astype(float), radius[branches.pixels]
    ends = np.stack([branches.first, branches.last])
    degree, span = branches.degree[branches.pixels[ends]], ends[1] - ends[0]
    typical = np.maximum(radius[ends], np.bincount(branch, radius) / (span + 1))
    free, joined = degree < 2, degree > 2  # and neither where a ring was cut
    wanted = free * (1.2 * typical + 2) + joined * (2 * typical + 1)
    trim = np.minimum(wanted, span / 3).astype(int)
    low, high = ends[0] + trim[0], ends[1] - trim[1]

    points = _smooth(raw, np.minimum(2, np.minimum(index - ends[0, branch], ends[1, branch] - index)))
    baseline = (radius + 4).astype(int)
    ahead, behind = (np.clip(index + step, low[branch], high[branch]) for step in (baseline, -baseline))
    tangents = unit(points[ahead] - points[behind])

    anchors, outward = points[[low, high]], tangents[[low, high]] * np.array([-1, 1])[:, None, None]
    tips = raw[ends]
    tips[free] = _carry_to_edge(anchors[free], outward[free], tips[free], typical[free], mask)
    junctions = branches.pixels[ends][joined]
    tips[joined] = _meet(junctions, anchors[joined], outward[joined], tips[joined], radius[ends][joined], mask)

    kept = (index >= low[branch]) & (index <= high[branch])
    is_vertex = kept & (((index - low[branch]) % _VERTEX_SPACING == 0) | (index == high[branch]))
    # A stub between two junctions has no course of its own.
    is_vertex &= ~(joined.all(axis=0) & (span < wanted.sum(axis=0)))[branch]
    vertex_branch = np.concatenate([np.arange(len(span)), branch[is_vertex], np.arange(len(span))])
    order = np.argsort(vertex_branch, kind="stable")
    vertices = np.concatenate([tips[0], points[is_vertex], tips[1]])[order]
    clear = kept & (np.abs(index - ends[:, branch]) >= (wanted * joined)[:, branch]).all(axis=0)
    clear &= (index - low[branch]) % 2 == 0
    # A branch that soon comes to a free end is a side branch, however wide it is.
    strand, step = chain_branches(
        branches,
        outward,
        typical.mean(axis=0) * np.where(free.any(axis=0), np.minimum(span / (6 * typical.max(axis=0) + 20), 1), 1),
    )
    stations = Stations(points[clear], tangents[clear, ::-1] * [-1, 1], radius[clear], branch[clear], step[clear])
    vertex_step = step[np.concatenate([ends[0], index[is_vertex], ends[1]])[order]]
    return Centerlines(vertices, vertex_branch[order], vertex_step, stations, strand)


def _smooth(points: np.ndarray, half_window: np.ndarray) -> np.ndarray:
    sums, index = np.vstack([[0, 0], points.cumsum(axis=0)]), np.arange(len(points))
    return (sums[index + half_window + 1] - sums[index - half_window]) / (2 * half_window + 1)[:, None]


def _carry_to_edge(
    anchors: np.ndarray, outward: np.ndarray, tips: np.ndarray, radius: np.ndarray, mask: Sampler
) -> np.ndarray:
    trimmed = np.hypot(*(tips - anchors).T)
    reach = reach_inside(mask, anchors, outward, trimmed + 2 * radius + 2)
    # Where the crack turns within the trimmed stretch, the ray leaves by its side: the skeleton's tip is better.
    return np.where((reach < 0.7 * trimmed)[:, None], tips, anchors + outward * reach[:, None])


def _meet(
    junctions: np.ndarray,
    anchors: np.ndarray,
    outward: np.ndarray,
    tips: np.ndarray,
    radius: np.ndarray,
    mask: Sampler,
) -> np.ndarray:
    """The point nearest to all the lines that run into each junction, by least squares."""
    names, junction = np.unique(junctions, return_inverse=True)
    across = np.eye(2) - outward[:, :, None] * outward[:, None, :]
    matrices, pulls = np.tile(0.02 * np.eye(2), (len(names), 1, 1)), np.zeros((len(names), 2, 1))
    np.add.at(matrices, junction, across)
    np.add.at(pulls, junction, across @ (anchors - tips)[:, :, None])
    shift = np.linalg.solve(matrices, pulls)[junction, :, 0]
    is_inside = (np.hypot(*shift.T) < 3 * radius) & (mask(tips, shift, np.ones(1))[:, 0] > 127)
    return tips + shift * is_inside[:, None]
