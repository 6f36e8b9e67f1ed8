"""An inspection that is open for review: what the page shows of it, kept up to date with the store."""

import datetime
import threading
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mmcrack import zoo
from mmcrack.errors import InputError
from mmcrack.images import read_image
from mmcrack.inference.predictor import Predictor
from mmcrack.inspection import edits as edit_log
from mmcrack.inspection.edits import WHOLE_INSPECTION, Edits
from mmcrack.inspection.findings import load_findings
from mmcrack.inspection.pictures import Finding, Picture, make_picture
from mmcrack.inspection.records import Overlap
from mmcrack.inspection.store import Store
from mmcrack.matching.counting import groups_of, neighbours_of
from mmcrack.report.exports import EXPORTS
from mmcrack.review.payloads import export_choice, overview


class Conflict(InputError):
    """The page asked for an edit to something that has changed since it was shown."""


class Session:
    """The state of one review. Hold `lock` while using it.

    Attributes:
        revision: rises with every change. A page sends the latest that it has seen along with each request.
        report_is_stale: whether something was edited since the report was last written.
    """

    def __init__(self, store: Store) -> None:
        self.store, self.lock = store, threading.RLock()
        self.revision, self.report_is_stale = 0, False
        self.changed_at: dict[str, int] = {}
        self.pictures: dict[str, Picture] = {}
        self.bare_picture = lru_cache(3)(lambda file: read_image(store.folder / file))
        self.overlaps: list[Overlap] = []
        self._data_version = None
        self.catch_up()

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(zoo.FOR_FRAMES)

    def catch_up(self) -> None:
        """Read everything again if another program, such as a later `predict`, has written to the store."""
        if (version := self.store.query("PRAGMA data_version")[0][0]) != self._data_version:
            self._data_version, self.pictures = version, {}
            self.bare_picture.cache_clear()
            self._reload(None)
            self.revision += 1
            self.loaded_at = self.revision
            self.changed_at = dict.fromkeys([*self.pictures, WHOLE_INSPECTION], self.revision)

    def picture(self, key: str) -> Picture:
        """Return the picture `key`. Raise a `Conflict` if it has gone."""
        if key not in self.pictures:
            raise Conflict("That picture is no longer in this inspection.")
        return self.pictures[key]

    def finding(self, key: str, own_id: str) -> Finding:
        """Return a crack of the picture `key`, rejected or not. Raise a `Conflict` if it has gone."""
        picture = self.picture(key)
        for finding in picture.findings + picture.rejected:
            if finding.own_id == own_id:
                return finding
        raise Conflict("That crack has been changed elsewhere.")

    def sightings(self, ids: Collection[str]) -> list[tuple[str, Finding]]:
        """Return every finding of these physical cracks, with the key of its picture."""
        return [(key, f) for key, p in self.pictures.items() for f in p.findings + p.rejected if f.id in ids]

    def overlapping(self, key: str) -> list[tuple[str, np.ndarray]]:
        """Return the keys of the pictures that overlap this one, each with the homography from this one to it."""
        return self._neighbours.get(key, [])

    def save(self, changes: Mapping[str, Edits], seen: int) -> None:
        """Store one step. Raise a `Conflict` if it touches what has changed since the revision `seen` by the page."""
        if any(self.changed_at.get(key, 0) > seen for key in changes):
            raise Conflict("This was changed in another tab, so your edit was not made. It is now shown as it stands.")
        if changes:
            whole = changes.get(WHOLE_INSPECTION, Edits()).entries | {"date": datetime.date.today().isoformat()}
            edit_log.save_step(self.store, {**changes, WHOLE_INSPECTION: Edits(entries=whole)})
            self._refresh({key: set(edits.entries) for key, edits in changes.items()})

    def undo_or_redo(self, undo: bool, seen: int) -> tuple[str | None, str | None]:
        """Undo or redo one step. Return the key of a picture that this changed and the id of a crack in it, or None."""
        if seen != self.revision:
            raise Conflict("Another tab has made changes since. They are now shown; try again if you mean to.")
        step = edit_log.next_undo_and_redo(self.store)[not undo]
        if step is None:
            raise InputError(f"There is nothing to {'undo' if undo else 'redo'}.")
        touched: dict[str, set[str]] = {}
        for key, subject in edit_log.set_undone(self.store, step, undo):
            touched.setdefault(key, set()).add(subject)
        self._refresh(touched)
        keys = [key for key in touched if key in self.pictures]
        if not keys:
            return None, None
        shown = self.pictures[keys[0]]
        cracks = (each.own_id for each in shown.findings + shown.rejected if f"crack {each.own_id}" in touched[keys[0]])
        return keys[0], next(cracks, None)

    def _refresh(self, touched: Mapping[str, set[str]]) -> None:
        """Work out again the pictures whose subjects were `touched`, and raise the revision.

        A change to a scale or an overlap affects the whole group of overlapping pictures.
        """
        keys = touched.keys() & self.pictures.keys()
        if any(subjects & {"scale", "apart"} for subjects in touched.values()):
            keys = keys.union(*(group for group in groups_of(self.overlaps) if not keys.isdisjoint(group)))
            self._reload(keys)
        else:
            for key in keys:
                self._rebuild(key)
        self.about = edit_log.read_edits(self.store, WHOLE_INSPECTION)[WHOLE_INSPECTION].entries
        self.revision, self.report_is_stale = self.revision + 1, True
        self.changed_at |= dict.fromkeys([*keys, *touched], self.revision)

    def _reload(self, keys: Collection[str] | None) -> None:
        """Read the pictures `keys`, or all of them, from the store again."""
        findings = load_findings(self.store, keys)
        self.options, self.about = findings.options, findings.about
        self.pictures |= {picture.view.key: picture for picture in findings.pictures}
        self.overlaps = [each for each in self.store.overlaps() if {each.first, each.second} <= self.pictures.keys()]
        joined = (o for o in self.overlaps if o.second not in self.pictures[o.first].entries.get("apart", ()))
        self._neighbours = neighbours_of(joined)

    def _rebuild(self, key: str) -> None:
        """Apply a picture's edits again, without counting its cracks against the other pictures.

        Counting a long video again would be slow, so findings keep their shared ids until the report is made.
        """
        old, edits = self.pictures[key], edit_log.read_edits(self.store, key)[key]
        new = self.pictures[key] = make_picture(old.view, self.store.traces(key), edits, old.scale, self.options)
        before = {finding.own_id: finding for finding in old.findings + old.rejected}
        for finding in new.findings + new.rejected:
            if finding.own_id in before:
                finding.id, finding.crack.confidence = (
                    before[finding.own_id].id,
                    before[finding.own_id].crack.confidence,
                )

    def changes_since(self, seen: int) -> dict[str, Any]:
        """Return what a page that has `seen` a revision needs in order to be up to date."""
        undoable, redoable = edit_log.next_undo_and_redo(self.store)
        return dict(
            revision=self.revision,
            is_whole=seen < self.loaded_at,
            title=self.options.title,
            about=self.about,
            exports=[export_choice(name, self.pictures.values(), self.options.exports) for name in EXPORTS],
            can_undo=undoable is not None,
            can_redo=redoable is not None,
            pictures=[overview(p) for key, p in self.pictures.items() if self.changed_at[key] > seen],
        )
