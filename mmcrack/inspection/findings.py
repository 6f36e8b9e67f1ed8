"""All that an inspection has found, worked out from its store: with edits, scales and overlaps applied."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mmcrack.inspection.edits import WHOLE_INSPECTION, read_edits
from mmcrack.inspection.pictures import Picture, make_picture
from mmcrack.inspection.records import InputRecord, Options, Overlap
from mmcrack.inspection.scales import common_scale, own_scale
from mmcrack.inspection.store import Store
from mmcrack.inspection.totals import PhysicalCrack, physical_cracks
from mmcrack.matching.counting import carry_scales, count_once
from mmcrack.sources.scales_file import match_scales


@dataclass
class Findings:
    """An inspection, ready to be shown.

    Attributes:
        overlaps: between the pictures, without those of pictures that a person has separated.
        about: the `site` and the `inspector`, where a person has entered them.
        unused_scales: the rows of the `--scales` file that name no input.
    """

    options: Options
    inputs: list[InputRecord]
    pictures: list[Picture]
    overlaps: list[Overlap]
    about: dict[str, Any]
    unused_scales: list[str]

    @cached_property
    def cracks(self) -> list[PhysicalCrack]:
        """Each physical crack once, widest first."""
        return physical_cracks(self.pictures)

    @cached_property
    def pictures_by_input(self) -> dict[str, list[Picture]]:
        by_input: dict[str, list[Picture]] = {record.name: [] for record in self.inputs}
        for picture in self.pictures:
            by_input[picture.view.input].append(picture)
        return by_input

    @property
    def has_scale(self) -> bool:
        return any(picture.scale for picture in self.pictures)


def load_findings(store: Store, keys: Collection[str] | None = None) -> Findings:
    """Work out the findings of every view, or only of the views `keys`, with the overlaps among them."""
    options, inputs, edits = store.options, store.inputs(), read_edits(store)
    views = {view.key: view for view in store.views() if keys is None or view.key in keys}
    listed, unused = match_scales(options.scales, [record.name for record in inputs])
    overlaps = [
        overlap
        for overlap in store.overlaps()
        if {overlap.first, overlap.second} <= views.keys()
        and overlap.second not in edits[overlap.first].entries.get("apart", ())
    ]
    own = {
        key: own_scale(view, options, listed.get(view.input), edits[key].entries.get("scale"))
        for key, view in views.items()
    }
    scales = carry_scales(views, overlaps, {key: scale for key, scale in own.items() if scale})
    pictures = [
        make_picture(view, store.traces(key), edits[key], scales.get(key) or common_scale(view, options), options)
        for key, view in views.items()
    ]
    count_once(pictures, overlaps)
    return Findings(options, inputs, pictures, overlaps, edits[WHOLE_INSPECTION].entries, unused)
