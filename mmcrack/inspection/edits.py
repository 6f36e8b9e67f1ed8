"""The edits that a person makes in review. They are stored apart from what was found, and no run changes them.

A step is one action in review. It stores the new state of each subject that it changed: a crack, or an entry such as
`scale`. So undoing a step only has to mark it as undone.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mmcrack.inspection.identity import new_id
from mmcrack.inspection.records import digest_of
from mmcrack.inspection.store import Store
from mmcrack.measure.proximity import TraceIndex
from mmcrack.measure.trace import Trace, part_of

WHOLE_INSPECTION = ""  # used instead of a view's key, for edits that belong to no view
_SHORTEST_REMAINDER_PX = 30


@dataclass(frozen=True)
class CrackEdit:
    """A crack as a person left it. It holds its own trace, so it survives a later run with another model.

    Attributes:
        review: `accepted`, `rejected`, `added`, `edited`, `merged` into another, or empty if it only has a note.
        original: the trace as it was found, where that differs.
        detection: the `detection_digest` of the view's cracks when the edit was made.
    """

    trace: Trace
    review: str = ""
    note: str = ""
    gauge_mm: float | None = None
    reviewer: str = ""
    original: Trace | None = None
    detection: str = ""

    def as_record(self) -> dict[str, Any]:
        return vars(self) | {
            "trace": _trace_as_record(self.trace),
            "original": self.original and _trace_as_record(self.original),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "CrackEdit":
        traces: dict[str, Any] = {
            name: record[name] and _trace_from_record(record[name]) for name in ("trace", "original")
        }
        return cls(**record | traces)


@dataclass
class Edits:
    """The current edits of one view, or of the whole inspection.

    Attributes:
        entries: for a view, its `scale`, its `location`, whether it is `reviewed`, and `apart`: the views that a
            person has separated it from. For the inspection, its `site`, its `inspector`, and the `date` of
            the last edit.
    """

    cracks: dict[str, CrackEdit] = field(default_factory=dict)
    entries: dict[str, Any] = field(default_factory=dict)


def read_edits(store: Store, key: str | None = None) -> dict[str, Edits]:
    """Read the current edits of every view, or only of the view `key`."""
    # In a query with max(), SQLite takes the other columns from the row that holds the maximum.
    sql = "SELECT view, subject, record, max(step) FROM edits WHERE NOT undone {} GROUP BY view, subject"
    rows = store.query(sql.format("")) if key is None else store.query(sql.format("AND view = ?"), key)
    edits: dict[str, Edits] = defaultdict(Edits)
    for view, subject, record, _ in sorted(rows):
        if subject.startswith("crack "):
            edit = CrackEdit.from_record(json.loads(record))
            # People often give their name only at the end. It is known here, as `WHOLE_INSPECTION` sorts first.
            reviewer = edit.reviewer or edits[WHOLE_INSPECTION].entries.get("inspector", "")
            edits[view].cracks[subject.removeprefix("crack ")] = replace(edit, reviewer=reviewer)
        else:
            edits[view].entries[subject] = json.loads(record)
    return edits


def save_step(store: Store, changes: Mapping[str, Edits]) -> None:
    """Store one step, which may change several views. Whatever was undone can no longer be redone."""
    with store.transaction() as connection:
        connection.execute("DELETE FROM edits WHERE undone")
        step = connection.execute("SELECT coalesce(max(step), 0) + 1 FROM edits").fetchone()[0]
        for key, edits in changes.items():
            records = edits.entries | {f"crack {id}": edit.as_record() for id, edit in edits.cracks.items()}
            rows = [(step, key, subject, json.dumps(record)) for subject, record in records.items()]
            connection.executemany("INSERT INTO edits (step, view, subject, record) VALUES (?, ?, ?, ?)", rows)


def next_undo_and_redo(store: Store) -> tuple[int | None, int | None]:
    """Return the step that can be undone and the step that can be redone. Either may be None."""
    sql = "SELECT (SELECT max(step) FROM edits WHERE NOT undone), (SELECT min(step) FROM edits WHERE undone)"
    undoable, redoable = store.query(sql)[0]
    return undoable, redoable


def set_undone(store: Store, step: int, undone: bool) -> list[tuple[str, str]]:
    """Undo or redo a step. Return the view and the subject of each thing that it changed."""
    store.query("UPDATE edits SET undone = ? WHERE step = ?", undone, step)
    return [(view, subject) for view, subject in store.query("SELECT view, subject FROM edits WHERE step = ?", step)]


def detection_digest(found: Mapping[str, Trace]) -> str:
    """Return a hash of the cracks found in a view. It tells whether a later run has found different ones."""
    return digest_of(*(part for id, trace in found.items() for part in (id, trace.points)))


def with_edits(found: Mapping[str, Trace], edited: Mapping[str, CrackEdit]) -> dict[str, CrackEdit]:
    """Return a view's current cracks: each edited one as the person left it, and the others as they were found.

    If a later run has found different cracks, only their stretches that lie on no edited crack are added.
    """
    detection = detection_digest(found) if edited else ""
    older = [edit for edit in edited.values() if edit.detection != detection]
    already_edited = (
        TraceIndex([trace for edit in older for trace in (edit.trace, edit.original) if trace]) if older else None
    )
    cracks = {}
    for id, trace in found.items():
        rest: Trace | None = trace
        if already_edited:
            rest = part_of(trace, already_edited.find(trace.middles[:, :2])[0] < 0, _SHORTEST_REMAINDER_PX)
            while id in edited and edited[id].detection != detection:
                id = new_id(id)
        if rest:
            cracks[id] = CrackEdit(rest)
    return cracks | dict(edited)


def _trace_as_record(trace: Trace) -> dict[str, Any]:
    lines = [line.astype(float).round(4).tolist() for line in trace.lines]
    return dict(lines=lines, area_px=trace.area_px, from_photo=trace.from_photo, confidence=trace.confidence)


def _trace_from_record(record: dict[str, Any]) -> Trace:
    return replace(Trace(**record), lines=[np.array(line, np.float32) for line in record["lines"]])
