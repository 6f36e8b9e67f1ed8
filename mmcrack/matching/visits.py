"""Comparing two inspections of one structure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmcrack.inspection.findings import Findings
from mmcrack.inspection.pictures import Picture
from mmcrack.inspection.pixels import open_pixels
from mmcrack.inspection.scheduler import Scheduler
from mmcrack.inspection.totals import PhysicalCrack
from mmcrack.matching.changes import LEAST_LENGTH_PX, Comparison, Widening, compare_crack, find_widening
from mmcrack.matching.overlaps import find_overlaps
from mmcrack.matching.same_points import ViewPixels
from mmcrack.measure.proximity import TraceIndex

CHANGES = ("new", "longer and wider", "longer", "wider", "unchanged", "not seen")
_PARTNERS = 3  # pairs for each picture: the ones that share most features with it
_MOSTLY = 0.7  # of a crack's length
_SHARED_POINTS = 6


@dataclass(eq=False)
class Pair:
    """Two pictures of one place.

    Attributes:
        homography: from the earlier picture to the later.
        later, earlier: each picture's cracks, as they were looked for in the other picture.
    """

    before: Picture
    after: Picture
    homography: np.ndarray
    later: list[Comparison]
    earlier: list[Comparison]


@dataclass(eq=False)
class Change:
    """A row of `changes.csv`. Its figures are in the unit of `after`, and are None where nothing was compared.

    Attributes:
        change: one of `CHANGES`.
        new_length: the length that has no line at the earlier visit.
        least_length: the smallest new length that would count as longer.
        shown: the comparison that shows the change best.
        measured: for a crack that only the earlier visit lists, the comparison of its widths. Its figures are then in
            the unit of `before`.
    """

    before: PhysicalCrack | None
    after: PhysicalCrack | None
    change: str
    remark: str = ""
    new_length: float | None = None
    least_length: float | None = None
    widening: Widening | None = None
    shown: Comparison | None = None
    measured: Comparison | None = None


def pair_pictures(folders: tuple[Path, Path], visits: tuple[Findings, Findings]) -> list[Pair]:
    """Pair the pictures of the two visits by their content, and look for each one's cracks in the other."""
    by_key = [{each.view.key: each for each in visit.pictures if each.view.mask_origin != "alone"} for visit in visits]
    located = [(folder, picture.view) for folder, own in zip(folders, by_key, strict=True) for picture in own.values()]
    overlaps, uses = [], [Counter[str](), Counter[str]()]
    for overlap in sorted(find_overlaps(located, len(by_key[0])), key=lambda overlap: -overlap.support):
        if min(uses[0][overlap.first], uses[1][overlap.second]) < _PARTNERS:
            overlaps.append(overlap)
            uses[0][overlap.first] += 1
            uses[1][overlap.second] += 1
    scheduler = Scheduler()

    def compare(index: int) -> Pair:
        """Look for the cracks of each picture of one overlap in the other picture."""
        before, after = by_key[0][overlaps[index].first], by_key[1][overlaps[index].second]
        homography = np.array(overlaps[index].homography)
        pair = Pair(before, after, homography, [], [])
        if before.findings or after.findings:
            with (
                scheduler.limit_memory(after.view.width * after.view.height // 2),
                open_pixels(folders[0], before.view) as then,
                open_pixels(folders[1], after.view) as now,
            ):
                old, new = ViewPixels(before.view, then), ViewPixels(after.view, now)
                pair.later = _look_for((after, before), (new, old), np.linalg.inv(homography))
                pair.earlier = _look_for((before, after), (old, new), homography)
        return pair

    return scheduler.map(compare, range(len(overlaps)), "pair")


def _look_for(
    pictures: tuple[Picture, Picture], pixels: tuple[ViewPixels, ViewPixels], homography: np.ndarray
) -> list[Comparison]:
    """Look for each crack of the first picture in the second. Leave out those whose place the second does not show."""
    index = TraceIndex([crack.trace for crack in pictures[1].cracks])
    comparisons = (compare_crack(finding, pictures, pixels, homography, index) for finding in pictures[0].findings)
    return [comparison for comparison in comparisons if comparison.seen.any()]


def list_changes(visits: tuple[Findings, Findings], pairs: Sequence[Pair]) -> list[Change]:
    """Return a row for each crack of the later visit, and for each earlier crack that none of those rows names.

    The rows are sorted in the order of `CHANGES`, so cracks that have changed come first.
    """
    earlier = {crack.finding.id: crack for crack in visits[0].cracks}
    of_later: dict[str, list[Comparison]] = defaultdict(list)
    of_earlier: dict[str, list[Comparison]] = defaultdict(list)
    for pair in pairs:
        for by_crack, comparisons in ((of_later, pair.later), (of_earlier, pair.earlier)):
            for comparison in comparisons:
                by_crack[comparison.finding.id].append(comparison)
    changes, named = [], set[str]()
    for crack in visits[1].cracks:
        partners = _partners(of_later[crack.finding.id])
        changes.append(_change_of_later(crack, earlier[partners[0]] if partners else None, of_later[crack.finding.id]))
        named.update(partners[:1])
    by_id = {change.after.finding.id: change for change in changes if change.after}
    changes += [_change_of_earlier(crack, of_earlier[id], by_id) for id, crack in earlier.items() if id not in named]
    return sorted(changes, key=lambda change: CHANGES.index(change.change))


def _partners(comparisons: Sequence[Comparison]) -> list[str]:
    """Return the ids of the other visit's cracks that a crack lies along, starting with the one it shares most with."""
    points = Counter(
        comparison.other.findings[index].id
        for comparison in comparisons
        for index in comparison.partner[comparison.partner >= 0]
    )
    return [id for id, count in points.most_common() if count >= _SHARED_POINTS]


def _seen_and_absent(comparisons: Sequence[Comparison]) -> tuple[float, float]:
    """Return the length of a crack whose place the other visit shows, and how much of that has no line there.

    A point is absent only if no picture of the other visit shows a line at it. Each comparison's `absent` is updated
    to agree with this.
    """
    by_finding = defaultdict(list)
    for comparison in comparisons:
        by_finding[comparison.finding].append(comparison)
    each, counted = [], np.zeros(2)
    for same in by_finding.values():
        seen = np.any([comparison.seen for comparison in same], axis=0)
        absent = seen & np.all([comparison.absent | ~comparison.seen for comparison in same], axis=0)
        for comparison in same:
            comparison.absent &= absent
        lengths = np.stack([seen, absent]) * same[0].lengths
        each.append(lengths.sum(axis=1))
        counted += lengths @ same[0].counted
    # The picture that counts a stretch may not be the one that could be paired.
    seen_length, absent_length = max([counted, *each], key=lambda lengths: lengths[0])
    return float(seen_length), float(absent_length)


def _best_measured(comparisons: Sequence[Comparison]) -> Comparison | None:
    """Of the comparisons that have widths, return the one that shows most of the crack in the finest pixels."""
    measured = [comparison for comparison in comparisons if comparison.widening]
    return max(measured, key=lambda each: np.isfinite(each.widths[0]).sum() / each.unit_px, default=None)


def _change_of_later(crack: PhysicalCrack, before: PhysicalCrack | None, comparisons: Sequence[Comparison]) -> Change:
    """Return the row of a crack of the later visit. `before` is the earlier crack that it lies along, if any."""
    if not comparisons:
        return Change(None, crack, "not seen", "The earlier visit has no picture of this place.")
    seen, new = _seen_and_absent(comparisons)
    shown = max(comparisons, key=lambda comparison: comparison.lengths @ (comparison.seen + 10.0 * comparison.absent))
    least = LEAST_LENGTH_PX * shown.unit_px
    best = _best_measured(comparisons)
    widening = best.widening if best else None
    is_longer, is_wider = new >= least, bool(widening and widening.certainty > 1)
    change = Change(before, crack, "unchanged", "", new, least, widening, best if is_wider and not is_longer else shown)
    if is_longer and before is None and new > _MOSTLY * seen:
        change.change, change.widening = "new", None
    elif is_longer or is_wider:
        change.change = " and ".join(["longer"] * is_longer + ["wider"] * is_wider)
    elif before is None and seen < 2 * least:
        return Change(None, crack, "not seen", "The earlier visit shows too little of this place.")
    if before is None and change.change != "new":
        change.remark = "It was not listed at the earlier visit, but the earlier photograph shows it."
    if seen < _MOSTLY * crack.length:
        change.remark = f"{change.remark} Only {seen / crack.length:.0%} of its length could be compared.".strip()
    return change


def _change_of_earlier(crack: PhysicalCrack, comparisons: Sequence[Comparison], later: dict[str, Change]) -> Change:
    """Return the row of an earlier crack that is not the main part of any later one."""
    if not comparisons:
        return Change(crack, None, "not seen", "The later visit has no picture of this place.")
    if partners := _partners(comparisons):
        whole = later[partners[0]]
        return Change(crack, whole.after, whole.change, "It is now part of a crack whose figures are in another row.")
    seen, gone = _seen_and_absent(comparisons)
    if gone > _MOSTLY * seen:
        return Change(
            crack, None, "not seen", "The later photograph shows no line here. It may be repaired or covered."
        )
    unlisted = "It is not listed at the later visit, but the later photograph shows it"
    if not (best := _best_measured(comparisons)):
        return Change(crack, None, "not seen", f"{unlisted}. Too little of it could be measured.")
    widening = find_widening(best.widths[::-1], best.unit_px)
    change = "wider" if widening and widening.certainty > 1 else "unchanged"
    remark = f"{unlisted}. Only its width was compared: draw it in review to compare its length."
    return Change(crack, None, change, remark, widening=widening, measured=best)
