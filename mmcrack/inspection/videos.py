"""A video or a live source as an input of a run.

Every frame goes through a quick model, for the overlay video and the timeline. The findings come from key frames.
"""

import array
import dataclasses
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from mmcrack.errors import InputError, Stopped
from mmcrack.files import csv_writer
from mmcrack.images import encode_image
from mmcrack.inference.predictor import Predictor
from mmcrack.inference.result import Result
from mmcrack.inspection.records import InputRecord, digest_of
from mmcrack.inspection.totals import picture_totals, total_columns
from mmcrack.inspection.views import RunContext, TracedView
from mmcrack.measure.cracks import describe
from mmcrack.measure.marker import apply_marker
from mmcrack.measure.scale import Scale
from mmcrack.measure.tracing import trace_mask
from mmcrack.measure.width_classes import WidthClasses
from mmcrack.report.overlays import draw_cracks
from mmcrack.report.video_writer import VideoWriter
from mmcrack.sources.discovery import Input
from mmcrack.sources.key_frames import KeyFrames
from mmcrack.sources.scales_file import match_scales
from mmcrack.sources.video import Frame, VideoReader

_TIMELINE_POINTS = 500


@dataclass(frozen=True)
class VideoJob:
    """How to handle a video.

    Attributes:
        for_frames, for_findings: the models for every frame and for the key frames.
        keep_partial: keep what was done if the user stops the run. Otherwise an earlier run's result stays.
    """

    for_frames: Predictor
    for_findings: Predictor
    every: int
    max_size: int | None
    keep_partial: bool


class _FrameOutputs:
    """Takes each frame's result in order, writes it out, and keeps only what the report needs."""

    def __init__(
        self,
        item: Input,
        video: VideoReader,
        record: InputRecord,
        context: RunContext,
        stack: ExitStack,
        unfinished: Path,
    ) -> None:
        options = context.store.options
        self.mm_per_px = match_scales(options.scales, context.names)[0].get(item.name, options.mm_per_px)
        self.marker_mm, self.bounds = context.marker_mm, options.width_classes
        self.times, self.shares, self.without_marker = array.array("f"), array.array("f"), 0
        self.classes = WidthClasses.of("mm" if self.mm_per_px or self.marker_mm else "px", self.bounds)
        columns = ["frame", "time_s", *total_columns(self.classes.unit == "mm")]
        context.store.note_written(record.files.values())
        self.write_row = stack.enter_context(csv_writer(context.store.folder / record.files["frames"], columns))
        self.writer = VideoWriter(unfinished, video.rate)

    def add(self, result: Result) -> None:
        """Measure one frame's cracks, and write its overlay frame and its row of the table."""
        mask, scale, time = result.mask, None, result.time or 0.0
        if self.marker_mm:
            mask, scale, _ = apply_marker(mask, result.image, self.marker_mm)
            self.without_marker += scale is None
        if scale is None and self.mm_per_px:
            scale = Scale.uniform(self.mm_per_px / result.zoom)
        cracks = [describe(trace, scale) for trace in trace_mask(mask, result.image)]
        figures = picture_totals(cracks, mask.size, scale is not None)
        self.writer.write(
            draw_cracks(result.image, cracks, WidthClasses.of("mm" if scale else "px", self.bounds)), time
        )
        self.write_row({"frame": result.frame, "time_s": round(time, 4)} | figures)
        self.times.append(time)
        self.shares.append(figures["cracked_share"])

    def describe(self, video: VideoReader) -> dict:
        """Return the figures over all frames, for `InputRecord.video`."""
        starts = np.arange(0, len(self.times), -(-len(self.times) // _TIMELINE_POINTS))
        peaks = np.maximum.reduceat(np.asarray(self.shares), starts)
        return dict(
            frames=len(self.times),
            cracked_frames=int(np.count_nonzero(self.shares)),
            dropped=video.dropped,
            seconds=video.end_time,
            worst_time=self.times[int(np.argmax(self.shares))],
            timeline=np.column_stack([np.asarray(self.times)[starts], peaks]).tolist(),
            classes=dataclasses.asdict(self.classes),
            mm_per_px=self.mm_per_px,
            by_marker=bool(self.marker_mm),
        )


def inspect_video(item: Input, context: RunContext, job: VideoJob) -> tuple[InputRecord, list[TracedView]]:
    """Write a video's overlay and its table of frames, and find and measure the cracks of its key frames.

    Decoding, the quick model and writing each have a thread. The overlay video can be played however the source ends.
    """
    files = {"video": f"overlays/{item.stem}.mp4", "frames": f"frames/{item.stem}.csv"}
    record, stop = InputRecord(item.name, "video", files=files), context.scheduler.stop
    found: list[TracedView] = []
    key_frames = KeyFrames()
    # Not a hidden file, so that after a crash the user can find and play what was done.
    unfinished = context.store.folder / f"overlays/{item.stem}.unfinished.mp4"

    def finish(result: Result) -> None:
        frames.add(result)
        inspect(key_frames.add(Frame(result.image, result.frame or 0, result.time or 0.0)))

    def inspect(chosen: list[Frame]) -> None:
        found.extend(_inspect_key_frame(item, frame, video.zoom, context, job.for_findings) for frame in chosen)

    with ExitStack() as stack:
        video = stack.enter_context(VideoReader(item.source, job.every, job.max_size, stop))
        frames = _FrameOutputs(item, video, record, context, stack, unfinished)
        try:
            _process_frames(finish, job.for_frames, video)
            if stop.is_set():
                raise Stopped(f"Stopped by the user after {video.end_time:.1f} s.")
        except InputError as error:
            if not frames.times or (isinstance(error, Stopped) and not job.keep_partial):
                stack.callback(unfinished.unlink, missing_ok=True)
                raise
            record.status, record.message = "partial", f"{error} The {len(frames.times):,} frames so far are kept."
        finally:
            frames.writer.close(video.end_time)
    unfinished.replace(context.store.folder / files["video"])
    inspect(key_frames.finish())
    if video.damaged:
        record.message += f" It has damaged frames: {video.damaged:,}."
    if frames.without_marker:
        record.message += f" No marker was found in {frames.without_marker:,} frames."
    record.video = frames.describe(video)
    return record, found


def _inspect_key_frame(item: Input, frame: Frame, zoom: float, context: RunContext, predictor: Predictor) -> TracedView:
    """Save a key frame as a view of its own, and find and measure its cracks."""
    stem = f"{item.stem}.frames/{frame.number}"
    view = context.new_view(item.name, stem, digest_of(frame.image), frame.image.shape, frame.number)
    view.time, view.zoom = round(frame.time, 4), zoom
    picture = encode_image(frame.image, ".jpg", (cv2.IMWRITE_JPEG_QUALITY, 95))
    view.files["picture"] = context.write(f"pictures/{stem}.jpg", picture)
    found = context.detect(view, frame.image, predictor)[0]
    view.message = ""  # the video's own message counts the frames that have no marker
    context.on_view(*found, frame.image)
    return found


def _process_frames(finish: Callable[[Result], None], predictor: Predictor, video: VideoReader) -> None:
    """Predict each frame, and pass the results in order to `finish`, which runs on another thread."""
    pending: deque[Future] = deque()
    results = predictor.predict_frames(video)
    with ThreadPoolExecutor(1) as finisher:
        try:
            for result in tqdm(results, video.name, video.expected_frames, False, unit="frame", disable=None):
                pending.append(finisher.submit(finish, result))
                if len(pending) > (1 if video.live else 3):
                    pending.popleft().result()
        finally:
            for future in pending:
                future.result()
