"""The Python interface to a results folder."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmcrack.errors import InputError, name_some
from mmcrack.inspection import folder as results_folder
from mmcrack.inspection.findings import Findings, load_findings
from mmcrack.inspection.options import chosen_options
from mmcrack.inspection.repainting import has_changed_mask, measure_repainted
from mmcrack.report import tables
from mmcrack.report.exports import export_outputs
from mmcrack.report.render import Rendered, render
from mmcrack.sources.scales_file import match_scales

if TYPE_CHECKING:
    from mmcrack.report.comparison import Changes


class Inspection:
    """The findings in a results folder of `mmcrack predict` or `mmcrack measure`, with any review applied.

    Args:
        folder: the results folder. It may have been moved, and needs no photographs beside it.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self._findings: Findings | None = None
        with results_folder.open_store(self.folder):
            pass

    @property
    def summary(self) -> dict[str, Any]:
        """The contents of `summary.json`."""
        return tables.summary(self.findings)

    @property
    def cracks(self) -> list[dict[str, Any]]:
        """The rows of `cracks.csv`."""
        return tables.crack_table(self.findings).rows

    @property
    def images(self) -> list[dict[str, Any]]:
        """The rows of `images.csv`."""
        return tables.image_table(self.findings).rows

    @property
    def findings(self) -> Findings:
        """The findings, which are read from the store on first use."""
        if self._findings is None:
            with results_folder.open_store(self.folder) as store:
                self._findings = load_findings(store)
        return self._findings

    def report(
        self,
        title: str | None = None,
        mm_per_px: float | None = None,
        distance_m: float | None = None,
        scales: str | Path | None = None,
        width_classes: Sequence[float] | None = None,
        standard: str | None = None,
        export: Sequence[str] = (),
    ) -> Path:
        """Write the tables and the page again, as `mmcrack report` does, and return the page's path.

        Each option that is given is stored, and holds for later reports. The others stay as they were.
        """
        rendered = self.render(chosen_options(title, mm_per_px, distance_m, scales, width_classes, standard, export))
        if rendered.failures:
            raise InputError("\n".join(rendered.failures))
        return self.folder / "report.html"

    def compare(self, later: "Inspection | str | Path", out: str | Path) -> "Changes":
        """Find what has changed from this visit to a later one, as `mmcrack compare` does, and write it into `out`."""
        from mmcrack.report.comparison import write_comparison  # slow to import

        later = later if isinstance(later, Inspection) else Inspection(later)
        for visit in (self, later):
            visit.measure_repainted()
        return write_comparison((self.folder, later.folder), (self.findings, later.findings), Path(out))

    def measure_repainted(self) -> None:
        """Measure any masks that a person has repainted, and write the report again if there were some."""
        with results_folder.open_store(self.folder) as store:
            is_changed = any(has_changed_mask(store, view) for view in store.views())
        if is_changed:
            self.report()

    def render(self, changes: dict[str, Any]) -> Rendered:
        """Store changes to the options, as `chosen_options` gives them, and write every output."""
        with results_folder.open_store(self.folder) as store, results_folder.locked(self.folder):
            changes = changes | dict(exports=sorted({*changes.get("exports", ()), *store.options.exports}))
            options = dataclasses.replace(store.options, **changes)
            listed, unknown = match_scales(options.scales, [record.name for record in store.inputs()])
            if "scales" in changes and unknown and not listed:
                raise InputError(f"No row of the scales names a picture of this inspection: {name_some(unknown, 3)}.")
            results_folder.check_free(self.folder, export_outputs(options.exports))
            store.options = options
            with store.many_commits():
                problems = measure_repainted(store)
                rendered = render(store)
        rendered.failures += problems
        self._findings = rendered.findings
        return rendered
