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
from mmcrack.matching.changes import LEAST_LENGTH_PX, Comparison, Widening, compare_crack
from mmcrack.matching.overlaps import find_overlaps
from mmcrack.matching.same_points import Side
from mmcrack.measure.proximity import TraceIndex

CHANGES = ("new", "longer and wider", "longer", "wider", "unchanged", "not seen")
_PARTNERS = 3  # pairs for each picture: the ones that share most with it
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
        shown: the comparison that shows the change best.
    """

    before: PhysicalCrack | None
    after: PhysicalCrack | None
    change: str
    remark: str = ""
    new_length: float | None = None
    least_length: float | None = None
    widening: Widening | None = None
    shown: Comparison | None = None


def pair_pictures(folders: tuple[Path, Path], visits: tuple[Findings, Findings]) -> list[Pair]:
    """Pair the pictures of the two visits by their content, and look for each one's cracks in the other."""
    sides = [{each.view.key: each for each in visit.pictures if each.view.mask_origin != "alone"} for visit in visits]
    located = [(folder, picture.view) for folder, side in zip(folders, sides, strict=True) for picture in side.values()]
    overlaps, uses = [], [Counter[str](), Counter[str]()]
    for overlap in sorted(find_overlaps(located, len(sides[0])), key=lambda overlap: -overlap.support):
        if min(uses[0][overlap.first], uses[1][overlap.second]) < _PARTNERS:
            overlaps.append(overlap)
            uses[0][overlap.first] += 1
            uses[1][overlap.second] += 1
    scheduler = Scheduler()

    def compare(index: int) -> Pair:
        before, after = sides[0][overlaps[index].first], sides[1][overlaps[index].second]
        homography = np.array(overlaps[index].homography)
        pair = Pair(before, after, homography, [], [])
        if before.findings or after.findings:
            with (
                scheduler.limit_memory(after.view.width * after.view.height // 2),
                open_pixels(folders[0], before.view) as then,
                open_pixels(folders[1], after.view) as now,
            ):
                old, new = Side(before.view, then), Side(after.view, now)
                pair.later = _look_for((after, before), (new, old), np.linalg.inv(homography))
                pair.earlier = _look_for((before, after), (old, new), homography)
        return pair

    return scheduler.map(compare, range(len(overlaps)), "pair")


def _look_for(pictures: tuple[Picture, Picture], sides: tuple[Side, Side], homography: np.ndarray) -> list[Comparison]:
    index = TraceIndex([crack.trace for crack in pictures[1].cracks])
    comparisons = (compare_crack(finding, pictures, sides, homography, index) for finding in pictures[0].findings)
    return [comparison for comparison in comparisons if comparison.seen.any()]


def list_changes(visits: tuple[Findings, Findings], pairs: Sequence[Pair]) -> list[Change]:
    """A row for each crack of the later visit, and for each earlier one that no such row names. Changes come first."""
    earlier = {crack.finding.id: crack for crack in visits[0].cracks}
    later_looks: dict[str, list[Comparison]] = defaultdict(list)
    earlier_looks: dict[str, list[Comparison]] = defaultdict(list)
    for pair in pairs:
        for looks, comparisons in ((later_looks, pair.later), (earlier_looks, pair.earlier)):
            for comparison in comparisons:
                looks[comparison.finding.id].append(comparison)
    changes, named = [], set[str]()
    for crack in visits[1].cracks:
        partners = _partners(later_looks[crack.finding.id])
        changes.append(_change_of(crack, earlier[partners[0]] if partners else None, later_looks[crack.finding.id]))
        named.update(partners[:1])
    by_id = {change.after.finding.id: change for change in changes if change.after}
    changes += [_fate_of(crack, earlier_looks[id], by_id) for id, crack in earlier.items() if id not in named]
    return sorted(changes, key=lambda change: CHANGES.index(change.change))


def _partners(looks: Sequence[Comparison]) -> list[str]:
    """The ids of the other visit's cracks that a crack lies along, the one that it shares most with first."""
    points = Counter(look.other.findings[index].id for look in looks for index in look.partner[look.partner >= 0])
    return [id for id, count in points.most_common() if count >= _SHARED_POINTS]


def _seen_and_absent(looks: Sequence[Comparison]) -> tuple[float, float]:
    """How much of a crack the other visit shows the place of, and how much of that has no line there.

    A point is absent only if no picture of the other visit shows a line at it.
    """
    by_finding = defaultdict(list)
    for look in looks:
        by_finding[look.finding].append(look)
    each, counted = [], np.zeros(2)
    for same in by_finding.values():
        seen = np.any([look.seen for look in same], axis=0)
        absent = seen & np.all([look.absent | ~look.seen for look in same], axis=0)
        for look in same:
            look.absent &= absent
        lengths = np.stack([seen, absent]) * same[0].lengths
        each.append(lengths.sum(axis=1))
        counted += lengths @ same[0].counted
    # The picture that counts a stretch may not be the one that could be paired.
    seen_length, absent_length = max([counted, *each], key=lambda lengths: lengths[0])
    return float(seen_length), float(absent_length)


def _change_of(crack: PhysicalCrack, before: PhysicalCrack | None, looks: Sequence[Comparison]) -> Change:
    if not looks:
        return Change(None, crack, "not seen", "The earlier visit has no picture of this place.")
    seen, new = _seen_and_absent(looks)
    shown = max(looks, key=lambda look: look.lengths @ (look.seen + 10.0 * look.absent))
    least = LEAST_LENGTH_PX * shown.unit_px
    measured = [look for look in looks if look.widening]
    # Of several pairs, the one that shows most of the crack in the finest pixels is believed.
    best = max(measured, key=lambda look: np.isfinite(look.widths[0]).sum() / look.unit_px, default=None)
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


def _fate_of(crack: PhysicalCrack, looks: Sequence[Comparison], later: dict[str, Change]) -> Change:
    """The row of an earlier crack that is not the main part of any later one."""
    if not looks:
        return Change(crack, None, "not seen", "The later visit has no picture of this place.")
    if partners := _partners(looks):
        whole = later[partners[0]]
        return Change(crack, whole.after, whole.change, "It is now part of a crack whose figures are in another row.")
    seen, gone = _seen_and_absent(looks)
    if gone > _MOSTLY * seen:
        return Change(
            crack, None, "not seen", "The later photograph shows no line here. It may be repaired or covered."
        )
    return Change(crack, None, "unchanged", "It is not listed at the later visit, but the later photograph shows it.")
