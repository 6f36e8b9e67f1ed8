"""From a picture to a view with its cracks. Photographs and key frames both go this way."""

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

Found = tuple[View, dict[str, Trace]]


@dataclass
class Workshop:
    """What the handling of every input needs.

    Attributes:
        names: of all the run's inputs.
        on_view: is called with each new view, its cracks and its pixels, while those are in memory anyway.
    """

    store: Store
    scheduler: Scheduler
    names: Collection[str]
    marker_mm: float | None
    on_view: Callable[[View, Mapping[str, Trace], np.ndarray], None]
    _taken_keys: dict[str, str] = field(default_factory=dict)

    def new_view(self, name: str, stem: str, digest: str, shape: tuple[int, ...], frame: int | None = None) -> View:
        """A view of that picture. It keeps the key, and so the edits, that the picture had, also under another name."""
        known = [view for view in self.store.views_showing(digest) if view.frame == frame]
        own = [view.key for view in known if view.input == name]
        orphaned = [view.key for view in known if view.input not in self.names]
        # If the picture was renamed and a copy has its first name, the key from that name is in use.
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
        """Record that the view's mask is an input. One in the results folder must not be cleared away as a leftover."""
        view.mask_origin = "supplied" if has_photo else "alone"
        if mask.resolve().is_relative_to(folder := self.store.folder.resolve()):
            view.files["source"] = mask.resolve().relative_to(folder).as_posix()

    def has_repainted_mask(self, view: View) -> bool:
        """Whether a person has repainted the view's mask. One that was painted for another picture is moved aside."""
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
    ) -> tuple[Found, np.ndarray]:
        """Find the cracks and write the mask, or measure a mask that a person has repainted. Returns the mask too."""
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
    ) -> tuple[Found, np.ndarray]:
        """Trace the mask's cracks. Returns them, and the mask with any marker cleared from it."""
        if self.marker_mm and image is not None:
            mask, scale, problem = apply_marker(mask, image, self.marker_mm)
            view.marker, view.message = vars(scale) if scale else None, f"{view.message} {problem}".strip()
        return self.identified(view, trace_mask(mask, image, confidence)), mask

    def identified(self, view: View, traces: list[Trace]) -> Found:
        return view, identify(view.key, traces, self.store.traces(view.key))


def read_repainted(folder: Path, view: View) -> np.ndarray:
    """Read the view's mask, and note in the view that it is a person's."""
    path = folder / view.files["mask"]
    view.mask_origin, view.mask_digest = "repainted", file_digest(path)
    mask = read_mask(path)
    check_size_matches(view.title, (view.width, view.height), view.files["mask"], mask.shape[::-1])
    return mask
