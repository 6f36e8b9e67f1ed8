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
        own_id: names this row in the store.
        id: names the physical crack. Its rows in overlapping pictures share it.
        counted: for each stretch, whether the totals take it from this picture.
    """

    own_id: str
    id: str
    crack: Crack
    edit: CrackEdit
    counted: np.ndarray


@dataclass(eq=False)
class Picture:
    """One view, measured.

    Attributes:
        findings: widest first.
        entries: what a person has entered for it, as in `Edits`.
        pixel_size: of its pixels, over those of the usual picture among the ones that it overlaps.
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
        """A crack beyond the horizon of a marker's plane stays in pixels."""
        return self.classes if crack.unit == self.classes.unit else WidthClasses.of("px")

    @property
    def is_reviewed(self) -> bool:
        """Whether a person has passed the picture, and no later run has added a crack to it."""
        return bool(self.entries.get("reviewed")) and all(finding.edit.review for finding in self.findings)


def make_picture(
    view: View, found: Mapping[str, Trace], edits: Edits, scale: Scale | None, options: Options
) -> Picture:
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
