"""The two kinds of run: `predict` finds cracks with a model, and `measure` takes them from masks."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmcrack import zoo
from mmcrack.images import picture_suffixes
from mmcrack.inference.predictor import Predictor
from mmcrack.inspection.photos import PhotoFinder, inspect_mask, inspect_photo
from mmcrack.inspection.records import InputRecord
from mmcrack.inspection.run import Run
from mmcrack.inspection.scheduler import WORKERS
from mmcrack.inspection.views import RunContext, TracedView
from mmcrack.labels import CrackValue
from mmcrack.sources.discovery import VIDEO_SUFFIXES, Input, find_inputs


@dataclass(frozen=True)
class PredictSettings:
    """The options of `predict` that decide what is found.

    Attributes:
        model: by default, the fast bundled model for video frames and live sources, and the default one for the rest.
    """

    model: str | None = None
    threshold: float | None = None
    every: int = 1
    max_size: int | None = None
    labelme: bool = False


def predict_run(sources: Sequence[str], settings: PredictSettings, marker_mm: float | None, skip_done: bool) -> Run:
    """Prepare a run of `predict`: find the inputs, and load the models that they need."""
    inputs = find_inputs(sources, picture_suffixes() | VIDEO_SUFFIXES)
    # If every worker has a picture of its own, more threads inside the model would only compete for the cores.
    side_by_side = sum(not item.is_video for item in inputs) >= 2 * WORKERS
    best, quick = settings.model or zoo.DEFAULT, settings.model or zoo.FOR_FRAMES
    needed = {quick if item.is_live else best for item in inputs} | {quick for item in inputs if item.is_video}
    predictors = {name: Predictor(name, settings.threshold, shared=side_by_side) for name in sorted(needed)}
    for predictor in predictors.values():
        print(f"Model: {predictor.model.info.name}. Terms: {predictor.model.info.terms}", flush=True)

    def for_findings(item: Input) -> Predictor:
        return predictors[quick if item.is_live else best]

    def inspect(item: Input, context: RunContext) -> tuple[InputRecord, list[TracedView]]:
        """Inspect one input as a video, a raster or a photograph."""
        # The video and raster libraries are imported only when needed, to keep start-up short.
        if item.is_video:
            from mmcrack.inspection.videos import VideoJob, inspect_video

            keep_partial = item.is_live or not context.store.views_of(item.name)
            job = VideoJob(predictors[quick], for_findings(item), settings.every, settings.max_size, keep_partial)
            with context.scheduler.limit_memory(0 if item.is_live else sys.maxsize):
                return inspect_video(item, context, job)
        if item.is_raster:
            from mmcrack.inspection.rasters import inspect_raster

            with context.scheduler.limit_memory(sys.maxsize):
                return inspect_raster(item, context, predictors[best])
        return inspect_photo(item, context, predictors[best], settings.labelme)

    def method(item: Input) -> dict[str, str]:
        """Return the lines for the report that say how the input's cracks are found."""
        model = for_findings(item).model
        lines = {
            "Model": f"{model.info.name} (SHA-256 {model.digest})",
            "Model's terms": model.info.terms,
            "Threshold": f"{for_findings(item).threshold:g}",
        }
        if item.is_video:
            shrunk = f", shrunk to at most {settings.max_size} px a side" if settings.max_size else ""
            lines["Video frames"] = ("All" if settings.every == 1 else f"One in {settings.every}") + shrunk
        return lines

    files = [Path(item.source) for item in inputs if not item.is_live]
    return Run(sources, inputs, inspect, method, marker_mm, settings.labelme, ("masks", "labelme"), files, skip_done)


def measure_run(sources: Sequence[str], photos: Path | None, crack_value: CrackValue, marker_mm: float | None) -> Run:
    """Prepare a run of `measure`: find the masks and their photographs.

    `photos` is a folder of photographs with the same names as the masks, or the photograph of a single mask.
    """
    masks = find_inputs(sources, picture_suffixes())
    pictures = find_inputs([str(photos)], picture_suffixes()) if photos else []
    finder = PhotoFinder(pictures, photos) if photos and not (photos.is_file() and len(masks) == 1) else None

    def inspect(item: Input, context: RunContext) -> tuple[InputRecord, list[TracedView]]:
        photo = finder.photo_of(item) if finder else pictures[0] if pictures else None
        if (photo or item).is_raster:
            from mmcrack.inspection.rasters import inspect_raster_mask

            with context.scheduler.limit_memory(sys.maxsize):
                return inspect_raster_mask(item, context, photo, crack_value)
        return inspect_mask(item, context, Path(photo.source) if photo else None, crack_value)

    method = {"Masks": "Supplied by the user; no model was run"}
    return Run(
        sources,
        masks,
        inspect,
        lambda item: method,
        marker_mm,
        None,
        (),
        [Path(item.source) for item in masks + pictures],
    )
