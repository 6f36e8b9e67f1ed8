"""What a person can do in review. Each action turns a request from the page into one step of edits."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mmcrack.errors import InputError
from mmcrack.inspection.edits import WHOLE_INSPECTION, CrackEdit, Edits, detection_digest
from mmcrack.inspection.identity import new_id
from mmcrack.inspection.pictures import Finding
from mmcrack.inspection.pixels import open_pixels
from mmcrack.matching.geometry import project
from mmcrack.measure.scale import Scale
from mmcrack.measure.trace import Trace
from mmcrack.review import surgery
from mmcrack.review.livewire import follow_crack
from mmcrack.review.session import Session

LONGEST_TEXT = 2000
_SAME_PLACE_PX = 25  # between a cut in one picture and the crack in another that overlaps it


class Step:
    """The changes of one action, gathered before they are stored.

    Attributes:
        select: the crack that the page should select afterwards.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.changes: dict[str, Edits] = defaultdict(Edits)
        self.select: str | None = None
        self._detections: dict[str, str] = {}

    def change(self, key: str, finding: Finding, **fields: Any) -> None:
        edit = finding.edit
        if "trace" in fields:
            fields["original"] = edit.original or edit.trace
        self._put(key, finding.own_id, replace(edit, **fields))

    def add(self, key: str, edit: CrackEdit) -> str:
        id = new_id(key, edit.trace.points, self.session.revision)
        self._put(key, id, edit)
        return id

    def reshape(self, key: str, finding: Finding, parts: list[Trace]) -> None:
        """Put other traces in a crack's place. The first keeps its id, and with none the crack is rejected."""
        review = "added" if finding.edit.review == "added" else "edited"
        if parts:
            self.change(key, finding, trace=parts[0], review=review)
        else:
            self.change(key, finding, review="rejected")
        for part in parts[1:]:
            self.add(key, CrackEdit(part, review))

    def _put(self, key: str, id: str, edit: CrackEdit) -> None:
        if key not in self._detections:
            self._detections[key] = detection_digest(self.session.store.traces(key))
        reviewer = self.session.about.get("inspector", "")
        # An edit stays tied to the run that it was first made on, since it stands for that run's crack.
        self.changes[key].cracks[id] = replace(
            edit, reviewer=reviewer, detection=edit.detection or self._detections[key]
        )

    def follow(self, key: str, ends: Any, slack: tuple[float, float]) -> Trace:
        session, view = self.session, self.session.picture(key).view
        bare = None if view.grid else session.bare_picture(view.files["picture"])
        with open_pixels(session.store.folder, view, bare) as read:
            return follow_crack(read, view, np.array(ends), np.array(slack), session.predictor.model)


def judge(step: Step, ids: list[str], accept: bool, looking_at: str | None = None) -> None:
    """Accept or reject physical cracks, in every picture that shows them.

    The picture that the person is `looking_at` counts as reviewed once its last crack has a verdict.
    """
    if looking_at and all(each.edit.review or each.id in ids for each in step.session.picture(looking_at).findings):
        step.changes[looking_at].entries["reviewed"] = True
    for key, finding in step.session.sightings(set(ids)):
        if not accept:
            step.change(key, finding, review="rejected")
        elif finding.edit.review in ("", "rejected"):
            trace, original = finding.edit.trace, finding.edit.original
            was_added = trace.confidence is None and step.session.pictures[key].view.mask_origin == "model"
            step.change(key, finding, review="added" if was_added else "edited" if original else "accepted")


def pass_picture(step: Step, picture: str) -> None:
    """Accept every crack in the picture that has no verdict yet, and mark the picture as reviewed."""
    judge(
        step,
        [finding.id for finding in step.session.picture(picture).findings if not finding.edit.review],
        True,
        picture,
    )


def add(step: Step, picture: str, start: list, stop: list, slack: float) -> None:
    trace = step.follow(picture, [_place(start), _place(stop)], (slack, slack))
    step.select = step.add(picture, CrackEdit(trace, "added"))


def extend(step: Step, picture: str, crack: str, place: list, slack: float) -> None:
    finding = step.session.finding(picture, crack)
    start = surgery.nearest_point(finding.edit.trace, _place(place))[0]
    extension = surgery.pinned(step.follow(picture, [start, _place(place)], (0, slack)), start)
    step.reshape(picture, finding, [surgery.joined([finding.edit.trace, extension])])


def join(step: Step, picture: str, crack: str, other: str) -> None:
    first, second = (step.session.finding(picture, id) for id in (crack, other))
    if first is second:
        raise InputError("Click another crack to join this one to.")
    ends = surgery.nearest_points(first.edit.trace, second.edit.trace)
    if math.dist(*ends) > 6:
        bridge = surgery.pinned(step.follow(picture, ends, (0, 0)), *ends)
    else:
        bridge = Trace(
            [np.column_stack([ends, [first.edit.trace.points[:, 2].min()] * 2]).astype(np.float32)], 0, False
        )
    whole = surgery.joined([first.edit.trace, bridge, second.edit.trace])
    note = "; ".join(filter(None, [first.edit.note, second.edit.note]))
    gauge = max(first.edit.gauge_mm or 0, second.edit.gauge_mm or 0) or None
    step.change(picture, first, trace=whole, review="edited", note=note, gauge_mm=gauge)
    step.change(picture, second, review="merged")


def cut(step: Step, picture: str, crack: str, place: list) -> None:
    finding = step.session.finding(picture, crack)
    for key, homography in _with_overlapping(step, picture):
        [there] = project(homography, _place(place)[None])
        for row in step.session.pictures[key].findings:
            is_same = row.id == finding.id and surgery.nearest_point(row.edit.trace, there)[1] < _SAME_PLACE_PX
            if row is finding or (is_same and key != picture):
                step.reshape(key, row, surgery.cut(row.edit.trace, there))


def erase(step: Step, picture: str, start: list, stop: list) -> None:
    """Erase every stretch within a box, also from the pictures that overlap this one."""
    low, high = np.sort([_place(start), _place(stop)], axis=0)
    for key, homography in _with_overlapping(step, picture):
        for finding in step.session.picture(key).findings:
            places = project(np.linalg.inv(homography), finding.edit.trace.middles[:, :2])
            if (inside := ((places >= low) & (places <= high)).all(axis=1)).any():
                step.reshape(key, finding, surgery.erased(finding.edit.trace, inside))


def annotate(step: Step, id: str, note: str, gauge_mm: float | None) -> None:
    if gauge_mm is not None and not 0 < gauge_mm < 10_000:
        raise InputError("A gauge reading is a width in millimetres, above 0.")
    for key, finding in step.session.sightings({id}):
        step.change(key, finding, note=_text(note), gauge_mm=gauge_mm)


def set_scale(step: Step, pictures: list[str], mm_per_px: float | None) -> None:
    """None takes back a scale that was set in review."""
    if mm_per_px is not None:
        Scale.uniform(mm_per_px)
    for key in pictures:
        step.changes[step.session.picture(key).view.key].entries["scale"] = mm_per_px


def locate(step: Step, picture: str, location: str) -> None:
    step.changes[step.session.picture(picture).view.key].entries["location"] = _text(location)


def describe(step: Step, site: str, inspector: str) -> None:
    step.changes[WHOLE_INSPECTION].entries |= dict(site=_text(site), inspector=_text(inspector))


def separate(step: Step, picture: str, other: str, apart: bool) -> None:
    """Undo the join of two pictures, or restore it."""
    for key, partner in ((picture, other), (other, picture)):
        others = set(step.session.picture(key).entries.get("apart", ())) - {partner}
        step.changes[key].entries["apart"] = sorted(others | {partner} if apart else others)


def _with_overlapping(step: Step, key: str) -> Iterable[tuple[str, np.ndarray]]:
    return [(key, np.eye(3)), *step.session.overlapping(key)]


def _place(shown: list) -> np.ndarray:
    """The page counts from the corner of the first pixel, and traces from its centre."""
    place = np.array(shown, float).reshape(2) - 0.5
    if not np.isfinite(place).all():
        raise InputError("That is no place in the picture.")
    return place


def _text(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"A text may have up to {LONGEST_TEXT:,} characters.")
    return text.strip()


ACTIONS: dict[str, Callable[..., None]] = {
    action.__name__: action  # type: ignore[attr-defined,misc]
    for action in (judge, pass_picture, add, extend, join, cut, erase, annotate, set_scale, locate, describe, separate)
}
