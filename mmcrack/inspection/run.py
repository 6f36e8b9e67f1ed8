"""One run over many inputs. An input that fails does not stop the others."""

import dataclasses
import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmcrack import __version__
from mmcrack.errors import InputError, Stopped, name_some
from mmcrack.inspection import folder
from mmcrack.inspection.edits import read_edits
from mmcrack.inspection.pictures import make_picture
from mmcrack.inspection.records import InputRecord, Options, View, digest_of
from mmcrack.inspection.repainting import has_changed_mask
from mmcrack.inspection.scales import common_scale, own_scale
from mmcrack.inspection.scheduler import Scheduler
from mmcrack.inspection.store import Store
from mmcrack.inspection.views import RunContext, TracedView
from mmcrack.matching.overlaps import KEPT_FEATURES, FeatureCache, find_overlaps
from mmcrack.measure.trace import Trace
from mmcrack.report.drawings import draw_picture, preview_file
from mmcrack.report.exports import export_outputs
from mmcrack.report.render import Rendered, render
from mmcrack.sources.discovery import Input, skipped_files
from mmcrack.sources.scales_file import match_scales


@dataclass(frozen=True)
class Run:
    """What one run is to do.

    Attributes:
        inspect: writes one input's files, and returns its record and its views.
        method: gives, for an input, the lines for the report that say how its cracks are found.
        settings: all else that changes what `inspect` finds.
        folders: the folders that it writes besides the usual outputs.
        protected: the files that it reads, which no output may replace.
        skip_done: keep an earlier run's result where the input, the method and the settings are the same.
    """

    sources: Sequence[str]
    inputs: Sequence[Input]
    inspect: Callable[[Input, RunContext], tuple[InputRecord, list[TracedView]]]
    method: Callable[[Input], dict[str, str]]
    marker_mm: float | None
    settings: object
    folders: Sequence[str]
    protected: Sequence[Path]
    skip_done: bool = False


def run_inspection(run: Run, out: Path, options: Options) -> Rendered:
    """Inspect the inputs into the folder `out`, and write its report. Ctrl-C ends it early, and keeps what is done."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must be a folder, and {out} is a file.")
    names = [item.name for item in run.inputs]
    listed, unknown = match_scales(options.scales, names)
    if unknown and not listed:
        raise InputError(
            f"No row of the scales names an input. They name {name_some(unknown, 3)}; "
            f"the inputs are {name_some(names, 3)}."
        )
    outputs = [*folder.ALWAYS_WRITTEN, *run.folders, *export_outputs(options.exports)]
    folder.check_inputs_lie_elsewhere(out, outputs, run.protected)
    folder.check_free(out, outputs)
    scheduler, features = Scheduler(), FeatureCache()
    with scheduler.stopping_on_interrupt(), folder.locked(out):
        folder.set_aside_first_release(out, run.protected)
        with folder.generating(out, outputs), Store(out) as store:
            dropped = _dropped_settings(store.options, options)
            # Exports that are in the folder are written again, or they would contradict the report.
            store.options = options = dataclasses.replace(
                options,
                title=store.options.title if options.title == Options.title else options.title,
                exports=sorted({*options.exports, *store.options.exports}),
                skipped=skipped_files(run.sources, run.inputs),
            )

            def on_view(view: View, traces: Mapping[str, Trace], image: np.ndarray) -> None:
                """Draw the picture while it is in memory. `render` draws it again only if overlaps change it."""
                edits = read_edits(store, view.key)[view.key]
                scale = own_scale(view, options, listed.get(view.input), edits.entries.get("scale"))
                draw_picture(
                    store, make_picture(view, traces, edits, scale or common_scale(view, options), options), image
                )
                # Measuring holds the interpreter's lock and SIFT does not, so they fill the cores best together.
                if 1 < len(names) <= KEPT_FEATURES and view.mask_origin != "alone":
                    features.get(store.folder, view)

            with store.many_commits():
                unfinished = _inspect_all(run, RunContext(store, scheduler, set(names), run.marker_mm, on_view))
                _match_views(store, features)  # also after Ctrl-C, since the totals must be right
                rendered = render(store)
    if dropped:
        rendered.notes.append(f"Not kept from the earlier run: {dropped}. `mmcrack report` can set them again.")
    if unfinished:
        rendered.failures.append(f"Stopped by the user. {unfinished} inputs keep the results of the earlier run.")
    return rendered


def _dropped_settings(earlier: Options, later: Options) -> str:
    """Name the settings that an earlier run had and this one lacks. They may not suit the new pictures."""
    names = {"mm_per_px": "--mm-per-px", "distance_m": "--distance-m", "scales": "--scales", "width_classes": "classes"}
    return ", ".join(name for field, name in names.items() if getattr(earlier, field) and not getattr(later, field))


def _inspect_all(run: Run, context: RunContext) -> int:
    """Inspect and store every input. Return how many keep an earlier result because the user stopped the run."""
    store, stop = context.store, context.scheduler.stop
    earlier = {record.name: record for record in store.inputs()}

    def handle(position: int) -> bool:
        """Inspect and store one input. Return True if it keeps an earlier result because the run was stopped."""
        item = run.inputs[position]
        before, method, fingerprint = earlier.get(item.name), run.method(item), None
        try:
            fingerprint = _fingerprint(item, run, method, store.options if item.is_video else None)
            if run.skip_done and before and fingerprint and _is_reusable(before, fingerprint, store):
                store.move_input(item.name, position)
                return False
            if stop.is_set():
                raise Stopped("Stopped by the user before it was started.")
            record, found = run.inspect(item, context)
        except Exception as error:  # a library may raise anything on a bad input, and the others must go on
            if isinstance(error, Stopped) and before:
                return True
            cause = str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
            # The report goes to other people, so it names the input as the tables do, not by its path on this disk.
            message = cause.replace(item.source, item.name).replace(str(store.folder / "masks"), "masks")
            record = InputRecord(item.name, "video" if item.is_video else "picture", "failed", message)
            found = []
        record.method, record.date = method, datetime.date.today().isoformat()
        record.fingerprint = fingerprint if record.status == "ok" else None
        store.put_input(position, record, found)
        return False

    live = sum(item.is_live for item in run.inputs)
    unfinished = sum(context.scheduler.map(handle, range(len(run.inputs)), "input", live))
    if not stop.is_set():
        store.remove_inputs(set(earlier).difference(context.names))
    return unfinished


def _match_views(store: Store, features: FeatureCache) -> None:
    """Find and store the overlaps between views. A mask with no photograph shows no surface, so it is left out."""
    views = [
        view for view in store.views() if view.mask_origin != "alone" and (store.folder / preview_file(view)).exists()
    ]
    if len(views) > 1:
        store.put_overlaps(find_overlaps([(store.folder, view) for view in views], cache=features), views)


def _fingerprint(item: Input, run: Run, method: dict[str, str], options: Options | None) -> str | None:
    """Return a hash that changes when the input's file or the run's settings do, or None for a live source.

    `options` matter only for a video, because the scale and the width classes are drawn into its overlay.
    """
    if item.is_live:
        return None
    status, drawn_in = (
        Path(item.source).stat(),
        options and dataclasses.replace(options, title="", exports=[], skipped=[]),
    )
    return digest_of(
        __version__, method, run.marker_mm, run.settings, drawn_in, item.stem, status.st_size, status.st_mtime_ns
    )


def _is_reusable(record: InputRecord, fingerprint: str, store: Store) -> bool:
    """Say whether an earlier result can be kept: same fingerprint, no file missing, and no mask changed."""
    views = store.views_of(record.name)
    files = [*record.files.values(), *(name for view in views for name in view.files.values())]
    is_whole = all((store.folder / name).exists() for name in files)
    return record.fingerprint == fingerprint and is_whole and not any(has_changed_mask(store, view) for view in views)
