"""What a person can do in review. Each action turns a request from the page into one step of edits.

The page calls an action by its function's name. In the arguments, `picture` is a view's key, `crack` is a row's
`own_id`, `id` is a physical crack's id, and `slack` is how many pixels a click may be moved to land on a crack.
"""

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
_SAME_PLACE_PX = 25  # a cut is repeated in an overlapping picture if the crack passes this near to it there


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
        """Change some fields of a finding's edit. If the trace changes, the first one is kept as `original`."""
        edit = finding.edit
        if "trace" in fields:
            fields["original"] = edit.original or edit.trace
        self._put(key, finding.own_id, replace(edit, **fields))

    def add(self, key: str, edit: CrackEdit) -> str:
        """Add a crack to the view `key`, and return its new id."""
        id = new_id(key, edit.trace.points, self.session.revision)
        self._put(key, id, edit)
        return id

    def reshape(self, key: str, finding: Finding, parts: list[Trace]) -> None:
        """Replace a crack with `parts`. The first part keeps its id. With no parts, the crack is rejected."""
        review = "added" if finding.edit.review == "added" else "edited"
        if parts:
            self.change(key, finding, trace=parts[0], review=review)
        else:
            self.change(key, finding, review="rejected")
        for part in parts[1:]:
            self.add(key, CrackEdit(part, review))

    def _put(self, key: str, id: str, edit: CrackEdit) -> None:
        """Record a crack's edit, with the reviewer's name and the digest of the cracks that it was made on."""
        if key not in self._detections:
            self._detections[key] = detection_digest(self.session.store.traces(key))
        reviewer = self.session.about.get("inspector", "")
        # An edit stays tied to the run that it was first made on, since it replaces that run's crack.
        self.changes[key].cracks[id] = replace(
            edit, reviewer=reviewer, detection=edit.detection or self._detections[key]
        )

    def trace_between(self, key: str, ends: Any, slack: tuple[float, float]) -> Trace:
        """Trace the crack between two places in the view `key`. See `follow_crack`."""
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
    """Add a crack that is traced between two clicks."""
    trace = step.trace_between(picture, [_place(start), _place(stop)], (slack, slack))
    step.select = step.add(picture, CrackEdit(trace, "added"))


def extend(step: Step, picture: str, crack: str, place: list, slack: float) -> None:
    """Extend a crack from its nearest point to a click."""
    finding = step.session.finding(picture, crack)
    start = surgery.nearest_point(finding.edit.trace, _place(place))[0]
    extension = surgery.with_ends_at(step.trace_between(picture, [start, _place(place)], (0, slack)), start)
    step.reshape(picture, finding, [surgery.joined([finding.edit.trace, extension])])


def join(step: Step, picture: str, crack: str, other: str) -> None:
    """Join the crack `other` to `crack`, with a line across the gap between them."""
    first, second = (step.session.finding(picture, id) for id in (crack, other))
    if first is second:
        raise InputError("Click another crack to join this one to.")
    ends = surgery.nearest_points(first.edit.trace, second.edit.trace)
    if math.dist(*ends) > 6:
        bridge = surgery.with_ends_at(step.trace_between(picture, ends, (0, 0)), *ends)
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
    """Cut a crack at a click, also in the overlapping pictures that show it."""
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
    """Set a physical crack's note and gauge reading, in every picture that shows it."""
    if gauge_mm is not None and not 0 < gauge_mm < 10_000:
        raise InputError("A gauge reading is a width in millimetres, above 0.")
    for key, finding in step.session.sightings({id}):
        step.change(key, finding, note=_text(note), gauge_mm=gauge_mm)


def set_scale(step: Step, pictures: list[str], mm_per_px: float | None) -> None:
    """Set the scale of the pictures. None removes a scale that was set in review."""
    if mm_per_px is not None:
        Scale.uniform(mm_per_px)
    for key in pictures:
        step.changes[step.session.picture(key).view.key].entries["scale"] = mm_per_px


def locate(step: Step, picture: str, location: str) -> None:
    """Set the text that says where a picture was taken."""
    step.changes[step.session.picture(picture).view.key].entries["location"] = _text(location)


def describe(step: Step, site: str, inspector: str) -> None:
    """Set the inspection's site and inspector."""
    step.changes[WHOLE_INSPECTION].entries |= dict(site=_text(site), inspector=_text(inspector))


def separate(step: Step, picture: str, other: str, apart: bool) -> None:
    """Mark two matched pictures as not overlapping or, if `apart` is false, as overlapping again."""
    for key, partner in ((picture, other), (other, picture)):
        others = set(step.session.picture(key).entries.get("apart", ())) - {partner}
        step.changes[key].entries["apart"] = sorted(others | {partner} if apart else others)


def _with_overlapping(step: Step, key: str) -> Iterable[tuple[str, np.ndarray]]:
    """Return the picture and those that overlap it, as keys, each with the homography from this picture to it."""
    return [(key, np.eye(3)), *step.session.overlapping(key)]


def _place(shown: list) -> np.ndarray:
    """Convert a place on the page to a trace's (x, y).

    The page counts from the corner of the first pixel, and a trace counts from its centre.
    """
    place = np.array(shown, float).reshape(2) - 0.5
    if not np.isfinite(place).all():
        raise InputError("That is no place in the picture.")
    return place


def _text(text: str) -> str:
    """Check the length of a text that a person has typed, and return it stripped."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"A text may have up to {LONGEST_TEXT:,} characters.")
    return text.strip()


ACTIONS: dict[str, Callable[..., None]] = {
    action.__name__: action  # type: ignore[attr-defined,misc]
    for action in (judge, pass_picture, add, extend, join, cut, erase, annotate, set_scale, locate, describe, separate)
}
