"""Counting each physical crack once, given which views overlap."""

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

_UNEVENNESS = 0.004  # of the picture's diagonal: no surface is quite flat, and no lens is perfect
_SHARED_PX, _SHARED = 25, 0.4  # two rows are one crack if they share this length, or this much of one of them
_COARSEST_WITNESS = 1.5  # a view with larger pixels than this may fairly miss a crack

Neighbours = Mapping[str, list[tuple[str, np.ndarray]]]


def neighbours_of(overlaps: Iterable[Overlap]) -> Neighbours:
    """For each view, the views that it overlaps, each with the homography from its own pixels to theirs."""
    neighbours = defaultdict(list)
    for overlap in sorted(overlaps, key=lambda overlap: -overlap.support):
        neighbours[overlap.first].append((overlap.second, np.array(overlap.homography)))
        neighbours[overlap.second].append((overlap.first, np.linalg.inv(overlap.homography)))
    return dict(neighbours)


def _spread(neighbours: Neighbours, starts: Iterable[str]) -> Iterator[tuple[str, str, np.ndarray]]:
    """Reach each other view by the fewest overlaps. Yields the view it is reached from, itself, and the homography."""
    waiting = deque(starts)
    reached = set(waiting)
    while waiting:
        for other, homography in neighbours.get(key := waiting.popleft(), ()):
            if other not in reached:
                reached.add(other)
                waiting.append(other)
                yield key, other, homography


def groups_of(overlaps: Sequence[Overlap]) -> list[list[str]]:
    """The sets of views that overlaps tie together."""
    neighbours, groups, grouped = neighbours_of(overlaps), [], set()
    for key in neighbours:
        if key not in grouped:
            groups.append([key, *(other for _, other, _ in _spread(neighbours, [key]))])
            grouped.update(groups[-1])
    return groups


def carry_scales(
    views: Mapping[str, View], overlaps: Sequence[Overlap], known: Mapping[str, Scale]
) -> dict[str, Scale]:
    """The known scales, and one for each view that overlaps lead to from them."""
    scales, origins = dict(known), {key: key for key in known}
    for key, other, homography in _spread(neighbours_of(overlaps), known):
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
        _count_group(group, by_key, neighbours)


def _set_pixel_sizes(group: Sequence[Picture], by_key: Mapping[str, Picture], neighbours: Neighbours) -> None:
    for key, other, homography in _spread(neighbours, [group[0].view.key]):
        view = by_key[other].view
        centre = np.array([view.width, view.height]) / 2
        by_key[other].pixel_size = by_key[key].pixel_size * magnification(np.linalg.inv(homography), centre)
    usual = float(np.median([picture.pixel_size for picture in group]))
    for picture in group:
        picture.pixel_size /= usual


def _count_group(group: Sequence[Picture], by_key: Mapping[str, Picture], neighbours: Neighbours) -> None:
    # A rejected crack is no part of the totals, but it still names the crack, so that review can bring it back.
    rows = {picture: picture.findings + picture.rejected for picture in group}
    findings = [finding for picture in group for finding in sorted(rows[picture], key=lambda each: each.own_id)]
    number = {finding: index for index, finding in enumerate(findings)}
    # One order for the whole group, or three views could each leave a stretch to the next.
    rank = {picture: (picture.pixel_size / picture.view.sharpness**0.5, index) for index, picture in enumerate(group)}
    index_of = lru_cache(64)(lambda picture: TraceIndex([finding.crack.trace for finding in rows[picture]]))
    same, witnesses = [], np.zeros(len(findings), int)
    for picture in group:
        for key, homography in neighbours[picture.view.key]:
            other = by_key[key]
            slack = SLACK_PX * max(picture.pixel_size / other.pixel_size, 1)
            slack += _UNEVENNESS * np.hypot(other.view.width, other.view.height)
            is_listed = np.array([finding.edit.review != "rejected" for finding in rows[other]] + [False])
            for finding in rows[picture]:
                places, lengths = project(homography, finding.crack.trace.middles[:, :2]), finding.crack.trace.lengths
                inside = is_inside(places, other.view)
                if not inside.any():
                    continue
                partner = np.full(len(places), -1)
                partner[inside] = index_of(other).find(places[inside], slack)[0]
                shared = np.bincount(partner + 1, lengths, len(rows[other]) + 1)[1:]
                partners = np.flatnonzero(shared >= max(min(_SHARED_PX, _SHARED * lengths.sum()), 1e-6))
                same += [(number[finding], number[rows[other][each]]) for each in partners]
                if rank[other] < rank[picture]:
                    finding.counted &= ~is_listed[partner]
                is_fair = other.pixel_size < _COARSEST_WITNESS * picture.pixel_size
                witnesses[number[finding]] += is_fair and lengths[inside].sum() > 0.7 * lengths.sum()
    _name_cracks(findings, np.array(same, int).reshape(-1, 2).T, witnesses)


def _name_cracks(findings: Sequence[Finding], same: np.ndarray, witnesses: np.ndarray) -> None:
    """Share out the ids. A crack that shows in only one of several views of its place loses confidence."""
    physical = components(same, len(findings)) if findings else np.zeros(0, int)
    first, sightings = np.unique(physical, return_index=True)[1], np.bincount(physical)
    for finding, crack, others in zip(findings, physical, witnesses, strict=True):
        finding.id = findings[first[crack]].own_id
        if sightings[crack] == 1 and finding.crack.confidence:
            finding.crack.confidence = round(finding.crack.confidence / (1 + 0.5 * int(others)), 2)
