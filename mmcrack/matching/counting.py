"""Counting each physical crack once, given which views overlap.

A row is a `Finding`: one crack in one picture. The rows of one physical crack are given one id.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from mmcrack.inspection.pictures import Finding, Picture
from mmcrack.inspection.records import Overlap, View
from mmcrack.matching.geometry import is_inside, magnification, project
from mmcrack.measure.graph import components
from mmcrack.measure.proximity import SLACK_PX, TraceIndex
from mmcrack.measure.scale import Scale

_UNEVENNESS = 0.004  # extra tolerance, as a share of the diagonal: no surface is quite flat, and no lens is perfect
_LARGEST_PHOTO_PX = 6000  # a larger picture is a raster, which has been rectified
_SHARED_PX, _SHARED = 25, 0.4  # two rows are one crack if they share this length, or this much of one of them
_COARSEST_PIXEL_RATIO = 1.5  # a view whose pixels are this many times larger is not expected to see the same cracks

Neighbours = Mapping[str, list[tuple[str, np.ndarray]]]


def neighbours_of(overlaps: Iterable[Overlap]) -> Neighbours:
    """Return, for each view, the views that it overlaps, each with the homography from its own pixels to theirs."""
    neighbours = defaultdict(list)
    for overlap in sorted(overlaps, key=lambda overlap: -overlap.support):
        neighbours[overlap.first].append((overlap.second, np.array(overlap.homography)))
        neighbours[overlap.second].append((overlap.first, np.linalg.inv(overlap.homography)))
    return dict(neighbours)


def _breadth_first(neighbours: Neighbours, starts: Iterable[str]) -> Iterator[tuple[str, str, np.ndarray]]:
    """Visit the views that overlaps lead to from `starts`, breadth first.

    For each one, yield the key of the view that it is reached from, its own key, and the homography between them.
    """
    waiting = deque(starts)
    reached = set(waiting)
    while waiting:
        for other, homography in neighbours.get(key := waiting.popleft(), ()):
            if other not in reached:
                reached.add(other)
                waiting.append(other)
                yield key, other, homography


def groups_of(overlaps: Sequence[Overlap]) -> list[list[str]]:
    """Return the groups of views that are connected by overlaps, as lists of keys."""
    neighbours, groups, grouped = neighbours_of(overlaps), [], set()
    for key in neighbours:
        if key not in grouped:
            groups.append([key, *(other for _, other, _ in _breadth_first(neighbours, [key]))])
            grouped.update(groups[-1])
    return groups


def carry_scales(
    views: Mapping[str, View], overlaps: Sequence[Overlap], known: Mapping[str, Scale]
) -> dict[str, Scale]:
    """Return the known scales, and a scale for each view that is connected to one of them by overlaps."""
    scales, origins = dict(known), {key: key for key in known}
    for key, other, homography in _breadth_first(neighbours_of(overlaps), known):
        view, origins[other] = views[other], origins[key]
        to_mm, centre = scales[key].homography @ np.linalg.inv(homography), np.array([view.width, view.height]) / 2
        to_mm /= to_mm[2] @ [*centre, 1]
        size = magnification(to_mm, centre)
        scales[other] = Scale(to_mm, f"{size:.3g} mm per pixel, carried over from {views[origins[key]].title}")
    return scales


def count_once(pictures: Sequence[Picture], overlaps: Sequence[Overlap]) -> None:
    """Give the rows of one physical crack one id, and count each stretch only in the picture that sees it best."""
    by_key, neighbours = {picture.view.key: picture for picture in pictures}, neighbours_of(overlaps)
    order = {key: position for position, key in enumerate(by_key)}
    for keys in groups_of(overlaps):
        group = [by_key[key] for key in sorted(keys, key=order.__getitem__)]
        _set_pixel_sizes(group, by_key, neighbours)
        _Group(group, neighbours).count()


def _set_pixel_sizes(group: Sequence[Picture], by_key: Mapping[str, Picture], neighbours: Neighbours) -> None:
    """Set the `pixel_size` of each picture in the group, relative to the group's median."""
    for key, other, homography in _breadth_first(neighbours, [group[0].view.key]):
        view = by_key[other].view
        centre = np.array([view.width, view.height]) / 2
        by_key[other].pixel_size = by_key[key].pixel_size * magnification(np.linalg.inv(homography), centre)
    usual = float(np.median([picture.pixel_size for picture in group]))
    for picture in group:
        picture.pixel_size /= usual


class _Group:
    """Pictures that are connected by overlaps, and the working data for counting their cracks once."""

    def __init__(self, pictures: Sequence[Picture], neighbours: Neighbours) -> None:
        self.pictures, self.neighbours = {picture.view.key: picture for picture in pictures}, neighbours
        # A rejected crack is not in the totals, but it keeps its id, so that review can restore it in every picture.
        self.rows = {p: sorted(p.findings + p.rejected, key=lambda finding: finding.own_id) for p in pictures}
        self.findings = [finding for rows in self.rows.values() for finding in rows]
        self.number = {finding: index for index, finding in enumerate(self.findings)}
        self.same: list[tuple[int, int]] = []  # pairs of rows that are one crack
        # For each row: how many other pictures show its place well enough to have found it.
        self.other_views = np.zeros(len(self.findings), int)
        # For each stretch: the number of pictures that find it, minus those that show its place and do not.
        self.votes = [np.ones(len(finding.counted)) for finding in self.findings]
        self.index_of = lru_cache(64)(lambda picture: TraceIndex([row.crack.trace for row in self.rows[picture]]))

    def count(self) -> None:
        """Set each row's `id` and `counted`."""
        # The nearest and sharpest picture counts all that it sees, and each next one counts only what is left.
        best_first = sorted(self.rows, key=lambda picture: picture.pixel_size / picture.view.sharpness**0.5)
        rank = {picture: position for position, picture in enumerate(best_first)}
        for picture in best_first:
            for key, homography in self.neighbours[picture.view.key]:
                self._link(picture, self.pictures[key], homography, rank[self.pictures[key]] < rank[picture])
            is_listed = np.array([row.edit.review != "rejected" for row in self.rows[picture]] + [False])
            for other, back in self._seeing_same_stretches(picture):
                if rank[other] > rank[picture]:
                    for finding, partner, _ in self._partners(other, picture, back):
                        finding.counted &= ~is_listed[partner]
        _assign_shared_ids(self.findings, np.array(self.same, int).reshape(-1, 2).T, self.other_views)
        self._drop_outvoted()

    def _drop_outvoted(self) -> None:
        """Stop counting the stretches that most pictures of their place do not show.

        Each picture adds a few false branches of its own to a crack, so the total would otherwise grow with every
        picture. A whole crack is never dropped, nor is anything that a person has added or edited.
        """
        confirmed = {
            f.id for f, votes in zip(self.findings, self.votes, strict=True) if (f.counted & (votes > 0)).any()
        }
        for finding, votes in zip(self.findings, self.votes, strict=True):
            if finding.id in confirmed and finding.edit.review not in ("added", "edited"):
                finding.counted &= votes > 0

    def _partners(
        self, picture: Picture, other: Picture, homography: np.ndarray
    ) -> Iterator[tuple[Finding, np.ndarray, np.ndarray]]:
        """Yield each row of `picture` that reaches into the other picture, with two arrays over its stretches.

        The first holds the other picture's row that the stretch lies on, or -1. The second says whether the stretch is
        inside the other picture at all.
        """
        slack = SLACK_PX * max(picture.pixel_size / other.pixel_size, 1)
        slack += _UNEVENNESS * min(np.hypot(other.view.width, other.view.height), _LARGEST_PHOTO_PX)
        for finding in self.rows[picture]:
            places = project(homography, finding.crack.trace.middles[:, :2])
            if (inside := is_inside(places, other.view)).any():
                partner = np.full(len(places), -1)
                partner[inside] = self.index_of(other).find(places[inside], slack)[0]
                yield finding, partner, inside

    def _link(self, picture: Picture, other: Picture, homography: np.ndarray, other_is_better: bool) -> None:
        """Record which rows of the two pictures are one crack, and which of the first's the other could have seen."""
        is_fine_enough = other.pixel_size < _COARSEST_PIXEL_RATIO * picture.pixel_size
        for finding, partner, inside in self._partners(picture, other, homography):
            lengths, number = finding.crack.trace.lengths, self.number[finding]
            shared = np.bincount(partner + 1, lengths)[1:]
            rows = np.flatnonzero(shared > min(_SHARED_PX, _SHARED * lengths.sum()))
            self.same += [(number, self.number[self.rows[other][row]]) for row in rows]
            self.votes[number] += np.where(
                partner >= 0, 1, inside * is_fine_enough * (-1 if other_is_better else -0.99)
            )
            self.other_views[number] += is_fine_enough and lengths[inside].sum() > 0.7 * lengths.sum()

    def _seeing_same_stretches(self, picture: Picture) -> Iterator[tuple[Picture, np.ndarray]]:
        """Yield every picture that shows a stretch which this one counts, with the homography back to this one.

        Some of them were not matched with this one directly, so the search continues through the neighbours.
        """
        places = np.concatenate([np.empty((0, 2)), *(f.crack.trace.middles[f.counted, :2] for f in picture.findings)])
        waiting, reached = deque([(picture.view.key, np.eye(3))]), {picture.view.key}
        while waiting and len(places):
            start, so_far = waiting.popleft()
            for key, step in self.neighbours[start]:
                other, homography = self.pictures[key], step @ so_far
                if key not in reached and is_inside(project(homography, places), other.view).any():
                    reached.add(key)
                    waiting.append((key, homography))
                    yield other, np.linalg.inv(homography)


def _assign_shared_ids(findings: Sequence[Finding], same: np.ndarray, other_views: np.ndarray) -> None:
    """Give the rows of each physical crack one id.

    Also lower the confidence of a crack that shows in only one of several views of its place.
    """
    physical = components(same, len(findings)) if findings else np.zeros(0, int)
    first, sightings = np.unique(physical, return_index=True)[1], np.bincount(physical)
    for finding, crack, others in zip(findings, physical, other_views, strict=True):
        finding.id = findings[first[crack]].own_id
        if sightings[crack] == 1 and finding.crack.confidence:
            finding.crack.confidence = round(finding.crack.confidence / (1 + 0.5 * int(others)), 2)
