"""Measuring again the masks that a person has repainted since the last run."""

from pathlib import Path

from mmcrack.errors import InputError
from mmcrack.files import file_digest
from mmcrack.images import read_image
from mmcrack.inspection.identity import identify
from mmcrack.inspection.records import View
from mmcrack.inspection.store import Store
from mmcrack.inspection.views import read_repainted
from mmcrack.measure.trace import Trace
from mmcrack.measure.tracing import trace_mask


def has_changed_mask(store: Store, view: View) -> bool:
    """Say whether the view's mask file differs from the one that was last measured."""
    path = store.folder / view.files.get("mask", "")
    return path.is_file() and file_digest(path) != view.mask_digest


def measure_repainted(store: Store) -> list[str]:
    """Trace each changed mask again, and store its cracks. Return a message for each mask that cannot be read."""
    problems = []
    for view in store.views():
        if has_changed_mask(store, view):
            try:
                store.update_view(view, identify(view.key, _trace_again(store.folder, view), store.traces(view.key)))
            except InputError as error:
                problems.append(f"The repainted mask of {view.title} was not measured. {error}")
    return problems


def _trace_again(folder: Path, view: View) -> list[Trace]:
    """Trace the view's repainted mask, and record in the view that it was repainted."""
    if not view.grid:
        return trace_mask(read_repainted(folder, view), read_image(folder / view.files["picture"]))
    from mmcrack.inspection.raster_tracing import trace_raster
    from mmcrack.sources.raster import open_raster

    mask = folder / view.files["mask"]
    view.mask_origin, view.mask_digest = "repainted", file_digest(mask)
    with open_raster(Path(view.grid["source"])) as raster:
        return trace_raster(raster, mask, None)
