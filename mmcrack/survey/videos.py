"""The outputs for one video: the overlay as a video, a row for each frame, and the worst frames."""

import array
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from mmcrack.errors import InputError
from mmcrack.files import atomic_path, csv_writer
from mmcrack.inference.predictor import Predictor
from mmcrack.inference.result import Result
from mmcrack.inference.video_reader import VideoReader
from mmcrack.measure.cracks import Measurement, measure_picture
from mmcrack.report.overlays import draw_overlay
from mmcrack.report.records import Record, total_columns, totals
from mmcrack.report.video_writer import VideoWriter
from mmcrack.survey.inputs import Input
from mmcrack.survey.pictures import write_views
from mmcrack.survey.settings import Settings

_WORST_FRAMES = 6
_WORST_APART_S = 1.0  # or they would all be the same view
_TIMELINE_POINTS = 500


@dataclass(eq=False)
class _Candidate:
    row: dict
    image: np.ndarray
    found: Measurement


class _Frames:
    """Takes each frame's result in order, and keeps only what the report needs."""

    def __init__(self, video: VideoReader, record: Record, settings: Settings, stack: ExitStack) -> None:
        self.record, self.settings = record, settings
        self.times, self.shares = array.array("f"), array.array("f")
        self.worst: list[_Candidate] = []
        self.without_marker = 0
        columns = ["frame", "time_s", *total_columns(bool(settings.mm_per_px or settings.marker_mm))]
        self.write_row = stack.enter_context(csv_writer(settings.out / record.files["frames"], columns))
        self.writer = VideoWriter(stack.enter_context(atomic_path(settings.out / record.files["video"])), video.rate)

    def add(self, result: Result) -> None:
        mm_per_px = result.image_scale(self.settings.mm_per_px)
        found = measure_picture(result.mask, result.image, mm_per_px, self.settings.marker_mm)
        time = result.time or 0.0
        figures = totals(found.cracks, found.mask.size, bool(found.scale))
        row: dict = {"frame": result.frame, "time_s": round(time, 4)} | figures
        overlay = draw_overlay(
            result.image, found.cracks, self.settings.classes(found.scale), found.mask, numbered=False
        )
        self.writer.write(overlay, time)
        self.write_row(row)
        self.times.append(time)
        self.shares.append(figures["cracked_share"])
        self.record.height, self.record.width = found.mask.shape
        self.without_marker += bool(self.settings.marker_mm and not found.scale)
        if found.scale:
            self.record.scale = found.scale.description
        rivals = [other for other in self.worst if time - other.row["time_s"] < _WORST_APART_S]
        if all(row["cracked_share"] > other.row["cracked_share"] for other in rivals):
            kept = [other for other in self.worst if other not in rivals] + [_Candidate(row, result.image, found)]
            self.worst = sorted(kept, key=lambda other: -other.row["cracked_share"])[:_WORST_FRAMES]

    def describe(self, stem: str, seconds: float, dropped: int) -> dict:
        starts = np.arange(0, len(self.times), -(-len(self.times) // _TIMELINE_POINTS))
        peaks = np.maximum.reduceat(np.asarray(self.shares), starts)
        worst = [
            dict(
                row=frame.row,
                unit=self.settings.classes(frame.found.scale).unit,
                files=write_views(
                    f"{stem}.frames/{frame.row['frame']}", frame.image, frame.found, self.settings, "previews"
                ),
            )
            for frame in self.worst
        ]
        return dict(
            frames=len(self.times),
            cracked_frames=int(np.count_nonzero(self.shares)),
            dropped=dropped,
            seconds=seconds,
            timeline=np.column_stack([np.asarray(self.times)[starts], peaks]).tolist(),
            worst=worst,
        )


def video_record(item: Input, predictor: Predictor, settings: Settings, stop: threading.Event) -> Record:
    """Decoding, the model, and measuring with encoding each have a thread. However it ends, the output plays."""
    record = Record(
        item.name, "video", files={"video": f"overlays/{item.stem}.mp4", "frames": f"frames/{item.stem}.csv"}
    )
    with ExitStack() as stack:
        video = stack.enter_context(VideoReader(item.source, settings.every, settings.max_size, stop))
        frames = _Frames(video, record, settings, stack)
        try:
            _feed(frames, predictor, video)
            if stop.is_set():
                raise InputError(f"Stopped by the user after {video.end_time:.1f} s.")
        except InputError as error:
            if not frames.times:
                raise
            record.status, record.message = (
                "partial",
                f"{error} The {len(frames.times):,} frames so far are kept.",
            )
        finally:
            frames.writer.close(video.end_time)
    if video.damaged:
        record.message += f" Skipped damaged frames: {video.damaged:,}."
    if frames.without_marker:
        record.message += f" No marker was found in {frames.without_marker:,} frames, which are measured in pixels."
    record.video = frames.describe(item.stem, video.end_time, video.dropped)
    return record


def _feed(frames: _Frames, predictor: Predictor, video: VideoReader) -> None:
    pending: deque[Future] = deque()
    with ThreadPoolExecutor(1) as finisher:
        for result in tqdm(
            predictor.follow(video), video.name, video.expected_frames, False, unit="frame", disable=None
        ):
            pending.append(finisher.submit(frames.add, result))
            if len(pending) > (1 if video.live else 3):
                pending.popleft().result()
        for future in pending:
            future.result()
