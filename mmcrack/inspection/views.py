"""Turning a picture into a view with its cracks. Photographs and a video's key frames both use this."""

import itertools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmcrack.files import bytes_digest, file_digest, write_bytes
from mmcrack.images import encode_image
from mmcrack.inference.predictor import Predictor
from mmcrack.inspection.folder import is_repainted
from mmcrack.inspection.identity import identify
from mmcrack.inspection.records import View, digest_of
from mmcrack.inspection.scheduler import Scheduler
from mmcrack.inspection.store import Store
from mmcrack.labels import read_mask
from mmcrack.labels.checks import check_size_matches
from mmcrack.measure.marker import apply_marker
from mmcrack.measure.trace import Trace
from mmcrack.measure.tracing import trace_mask

TracedView = tuple[View, dict[str, Trace]]  # a view, and the traces of its cracks by id


@dataclass
class RunContext:
    """What all the inputs of one run share, and the steps that make a view from a picture.

    Attributes:
        names: the names of all the run's inputs.
        on_view: is called with each new view, its cracks and its pixels, while the pixels are still in memory.
    """

    store: Store
    scheduler: Scheduler
    names: Collection[str]
    marker_mm: float | None
    on_view: Callable[[View, Mapping[str, Trace], np.ndarray], None]
    _taken_keys: dict[str, str] = field(default_factory=dict)

    def new_view(self, name: str, stem: str, digest: str, shape: tuple[int, ...], frame: int | None = None) -> View:
        """Make a view of the picture with this digest.

        A picture that is already in the store keeps its key, and so its edits, even if its file was renamed.
        """
        known = [view for view in self.store.views_showing(digest) if view.frame == frame]
        own = [view.key for view in known if view.input == name]
        orphaned = [view.key for view in known if view.input not in self.names]
        # The key made from this name may be taken: the picture was renamed, and a copy now has its old name.
        fresh = (digest_of(name, frame, digest, count) for count in itertools.count())
        unused = (key for key in fresh if all(view.key != key for view in known))
        keys = itertools.chain(own, orphaned, unused)
        key = next(key for key in keys if self._taken_keys.setdefault(key, name) == name)
        return View(key, name, stem, digest, shape[1], shape[0], shape[0] * shape[1], frame=frame)

    def write(self, name: str, contents: bytes, digest: str = "") -> str:
        """Write a generated file, and return its `name`, which is relative to the results folder."""
        self.store.note_written([name], digest)
        write_bytes(self.store.folder / name, contents)
        return name

    def note_supplied(self, view: View, mask: Path, has_photo: bool) -> None:
        """Record that the user supplied the view's mask.

        If the mask lies in the results folder, it is listed in the view's files, so that it is not deleted as unused.
        """
        view.mask_origin = "supplied" if has_photo else "alone"
        if mask.resolve().is_relative_to(folder := self.store.folder.resolve()):
            view.files["source"] = mask.resolve().relative_to(folder).as_posix()

    def has_repainted_mask(self, view: View) -> bool:
        """Say whether a person has repainted the view's mask.

        A mask that was painted for an earlier picture of the same name is renamed, and does not count.
        """
        mask = view.files["mask"]
        if not is_repainted(self.store, mask):
            return False
        if any(old.files.get("mask") == mask for old in self.store.views_showing(view.digest)):
            return True
        path = self.store.folder / mask
        aside = path.rename(path.with_name(f"{path.stem}.repainted-{file_digest(path)[:6]}{path.suffix}"))
        view.message += f" Its mask was repainted for an earlier picture of this name, and is kept as {aside.name}."
        return False

    def detect(
        self, view: View, image: np.ndarray, predictor: Predictor, valid: np.ndarray | None = None
    ) -> tuple[TracedView, np.ndarray]:
        """Find the cracks and write the mask, or measure the mask if a person has repainted it.

        Return the view with its traces, and the mask.
        """
        view.files["mask"] = f"masks/{view.stem}.png"
        if self.has_repainted_mask(view):
            mask = read_repainted(self.store.folder, view)
            return self.measure(view, image, mask)
        result = predictor.predict(image, valid)
        mask, confidence = result.mask, result.confidence
        del result  # its probabilities are a third of the memory that a large photograph needs
        found, mask = self.measure(view, image, mask, confidence)
        contents = encode_image(mask, ".png")
        view.mask_digest = bytes_digest(contents)
        self.write(view.files["mask"], contents, view.mask_digest)
        return found, mask

    def measure(
        self, view: View, image: np.ndarray | None, mask: np.ndarray, confidence: np.ndarray | None = None
    ) -> tuple[TracedView, np.ndarray]:
        """Trace the mask's cracks. Return the view with its traces, and the mask with any marker cleared from it."""
        if self.marker_mm and image is not None:
            mask, scale, problem = apply_marker(mask, image, self.marker_mm)
            view.marker, view.message = vars(scale) if scale else None, f"{view.message} {problem}".strip()
        return self.assign_ids(view, trace_mask(mask, image, confidence)), mask

    def assign_ids(self, view: View, traces: list[Trace]) -> TracedView:
        """Return the view with its traces by id. A crack that an earlier run found keeps its id."""
        return view, identify(view.key, traces, self.store.traces(view.key))


def read_repainted(folder: Path, view: View) -> np.ndarray:
    """Read the view's mask, and record in the view that a person has repainted it."""
    path = folder / view.files["mask"]
    view.mask_origin, view.mask_digest = "repainted", file_digest(path)
    mask = read_mask(path)
    check_size_matches(view.title, (view.width, view.height), view.files["mask"], mask.shape[::-1])
    return mask
