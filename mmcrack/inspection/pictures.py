"""A view with its scale and its cracks' figures, as the report and the review show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mmcrack.inspection.edits import CrackEdit, Edits, with_edits
from mmcrack.inspection.records import Options, View
from mmcrack.measure.cracks import Crack, describe, ranked
from mmcrack.measure.scale import Scale
from mmcrack.measure.trace import Trace
from mmcrack.measure.width_classes import WidthClasses


@dataclass(eq=False)
class Finding:
    """One crack in one picture: a row of `cracks.csv`.

    Attributes:
        own_id: the id of this row in the store.
        id: the id of the physical crack. Its rows in overlapping pictures share it.
        counted: for each stretch (the straight piece between two points of the trace), whether the totals take it
            from this picture.
    """

    own_id: str
    id: str
    crack: Crack
    edit: CrackEdit
    counted: np.ndarray


@dataclass(eq=False)
class Picture:
    """One view, with its scale and its measured cracks.

    Attributes:
        findings: widest first.
        entries: what a person has entered for it, as in `Edits`.
        pixel_size: how much surface a pixel spans, relative to the median in its group of overlapping pictures.
    """

    view: View
    scale: Scale | None
    classes: WidthClasses
    findings: list[Finding] = field(default_factory=list)
    rejected: list[Finding] = field(default_factory=list)
    entries: dict[str, Any] = field(default_factory=dict)
    pixel_size: float = 1.0

    @property
    def cracks(self) -> list[Crack]:
        return [finding.crack for finding in self.findings]

    def classes_of(self, crack: Crack) -> WidthClasses:
        """Return the width classes in the crack's unit.

        This is the picture's unit, except that a crack beyond the horizon of a marker's plane stays in pixels.
        """
        return self.classes if crack.unit == self.classes.unit else WidthClasses.of("px")

    @property
    def is_reviewed(self) -> bool:
        """Whether a person has marked the picture as reviewed, and no later run has added a crack to it."""
        return bool(self.entries.get("reviewed")) and all(finding.edit.review for finding in self.findings)


def make_picture(
    view: View, found: Mapping[str, Trace], edits: Edits, scale: Scale | None, options: Options
) -> Picture:
    """Apply the edits to the traces found in a view, and measure and number the cracks."""
    picture = Picture(
        view, scale, WidthClasses.of("mm" if scale else "px", options.width_classes), entries=edits.entries
    )
    for id, edit in sorted(with_edits(found, edits.cracks).items()):
        if edit.review != "merged":
            finding = Finding(id, id, describe(edit.trace, scale), edit, np.ones(len(edit.trace.lengths), bool))
            (picture.rejected if edit.review == "rejected" else picture.findings).append(finding)
    ranked(picture.cracks)
    picture.findings.sort(key=lambda finding: finding.crack.number)
    return picture
