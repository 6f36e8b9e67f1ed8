"""Frames from a video file, a stream or a camera, decoded on a thread of their own."""

import contextlib
import itertools
import queue
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import av
import av.filter
import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.sources.addresses import camera_of, is_url, public_name

_TIMEOUT_S = 10
_READ_AHEAD = 4
_SHORTEST_FRAME_S = 0.001
_MISSING_TAIL_S = 0.3  # containers round their durations; more than this, and frames are missing
# Before version 19, which Python 3.10 cannot have, PyAV refuses a file whose title is not UTF-8 unless told otherwise.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


@dataclass(frozen=True)
class Frame:
    """One frame of a video, with its number from 0 and its time in seconds from the start."""

    image: np.ndarray  # upright RGB
    number: int
    time: float


class VideoReader:
    """Reads the frames of a video. Iterate over it inside a `with` block. Setting `stop` ends the iteration early.

    Attributes:
        live: whether the source is a camera or a live stream. It does not wait, so old frames are dropped.
        dropped: how many frames have been dropped.
        damaged: how many frames FFmpeg could not decode, or had to repair.
        zoom: the size of the frames yielded, divided by the source's.
        end_time: seconds from the start to the end of the last frame yielded, or of the source once it is over.
    """

    def __init__(
        self,
        source: str | Path | int,
        every: int = 1,
        max_size: int | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        if every < 1 or (max_size is not None and max_size < 2):
            raise InputError("`every` must be at least 1, and `max_size` at least 2.")
        source = f"camera:{source}" if isinstance(source, int) else str(source)
        self.name, self.every, self.max_size = public_name(source), every, max_size
        try:
            self._container = _open(source)
        except av.FFmpegError as error:
            # The library's message, and so its traceback, quotes the address with its password.
            raise InputError(f"{self.name} cannot be opened as a video: {error.strerror}.") from None
        if not self._container.streams.video:
            self._container.close()
            raise InputError(f"{self.name} has no video in it.")
        self._stream = self._container.streams.video[0]
        self.live = camera_of(source) is not None or (is_url(source) and not self._container.duration)
        self.rate = float(self._stream.average_rate or self._stream.guessed_rate or 25)
        self._aspect = self._stream.sample_aspect_ratio
        self.expected_frames = -(-self._stream.frames // every) or None
        self.dropped, self.end_time, self.zoom = 0, 0.0, 1.0
        self.damaged, self._decoded_s, self._read_until_s = 0, 0.0, 0.0
        self._frames: queue.Queue[tuple[av.VideoFrame, int, float]] = queue.Queue(1 if self.live else _READ_AHEAD)
        self._closing, self._stop = threading.Event(), stop or threading.Event()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._decode, daemon=True)

    def __enter__(self) -> "VideoReader":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._thread.join(1)  # a silent stream can block the thread until it times out and closes the source

    def __iter__(self) -> Iterator[Frame]:
        while (self._thread.is_alive() or not self._frames.empty()) and not self._stop.is_set():
            try:
                frame, number, time = self._frames.get(timeout=0.02)
            except queue.Empty:
                continue
            self.end_time = time + 1 / self.rate
            yield Frame(self._upright(frame), number, time)
        if self._stop.is_set():
            return
        self.end_time = self._decoded_s
        if self._error:
            raise self._error

    def _decode(self) -> None:
        """Run the decoding thread. Any error is kept for `__iter__` to raise."""
        try:
            with self._container:
                self._decode_all()
        except av.FFmpegError as error:
            self._error = InputError(f"{self.name} broke off after {self._decoded_s:.1f} s: {error.strerror}.")
        except Exception as error:  # raised again on the caller's thread
            self._error = error

    def _decode_all(self) -> None:
        """Give each frame a time that always rises, and queue every nth. Raise if the source ends too early."""
        start, time = None, -1.0
        for number, frame in enumerate(_deinterlaced(self._decoded_frames())):
            if self._closing.is_set():
                return
            stamp = self._decoded_s + (start or 0) if frame.time is None else frame.time
            if self.live:  # a camera's own time stamps may be made up, as those of MJPEG over HTTP are
                stamp = max(monotonic(), (start or 0) + time + _SHORTEST_FRAME_S)
            if start is None or stamp - start <= time:  # the first frame, or a clock that has jumped back
                start = stamp - self._decoded_s
            time = stamp - start
            self._decoded_s = time + float((frame.duration or 0) * (frame.time_base or 0) or 1 / self.rate)
            if number % self.every == 0:
                self._enqueue((frame, number, time))
        if start is None:
            raise InputError(f"{self.name} has no frames that can be decoded.")
        if self.live:
            raise InputError(f"{self.name} stopped sending after {self._decoded_s:.1f} s.")
        if self._is_cut_short():
            raise InputError(f"{self.name} is cut short: it ends after {self._decoded_s:.1f} s.")

    def _decoded_frames(self) -> Iterator[av.VideoFrame]:
        """Yield the decoded frames, and count the damaged ones."""
        for packet in self._packets():
            if packet.pts is not None and packet.time_base:
                self._read_until_s = max(
                    self._read_until_s, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                )
            if packet.stream is self._stream:
                try:
                    for frame in self._stream.decode(packet):
                        self.damaged += frame.is_corrupt or packet.is_corrupt
                        yield frame
                except av.InvalidDataError:
                    self.damaged += 1

    def _packets(self) -> Iterator[av.Packet]:
        while not self._closing.is_set():
            try:
                return (yield from self._container.demux())
            except BlockingIOError:  # a camera on macOS raises this until it has a frame
                sleep(0.005)

    def _is_cut_short(self) -> bool:
        """Say whether the video ended well before the duration that its header gives."""
        stream, slack = self._stream, _MISSING_TAIL_S + 2 / self.rate
        # FFmpeg shortens a cut AVI's duration to fit, but leaves its count of frames.
        ticks = stream.frames if self._container.format.name == "avi" else stream.duration
        if ticks and stream.time_base:
            return ticks * stream.time_base > self._decoded_s + slack
        return (self._container.duration or 0) / av.time_base > self._read_until_s + slack  # of its longest track

    def _enqueue(self, item: tuple[av.VideoFrame, int, float]) -> None:
        """Queue a frame. For a live source, drop the one that is still waiting; otherwise wait for room."""
        if self.live:
            with contextlib.suppress(queue.Empty):
                self._frames.get_nowait()
                self.dropped += 1
        while not self._closing.is_set():
            with contextlib.suppress(queue.Full):
                return self._frames.put(item, timeout=0.1)

    def _upright(self, frame: av.VideoFrame) -> np.ndarray:
        """Return the frame as RGB: upright, with square pixels, and no larger than `max_size`."""
        image = frame.to_ndarray(format="rgb24")
        size = np.array([frame.width * float(self._aspect or 1), frame.height])
        self.zoom = min(1, (self.max_size or np.inf) / size.max())
        size *= self.zoom
        width, height = np.maximum(size.round(), 1).astype(int).tolist()
        if (width, height) != (frame.width, frame.height):
            image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        return _as_displayed(image, frame)


def _as_displayed(image: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """Turn and mirror a frame by its display matrix."""
    data: Any = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return image
    a, b, _, c, d = np.frombuffer(data, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        image, a, d = cv2.transpose(image), c, b
    return np.ascontiguousarray(image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def _deinterlaced(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Yield the frames, deinterlaced where they need it.

    The two fields of an interlaced frame show a moving crack in two places, which would be measured as one wide crack.
    """
    graph = None
    for frame in itertools.chain(frames, [None]):
        if graph is None and frame is not None and frame.interlaced_frame:
            graph = av.filter.Graph()
            source = graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base
            )
            graph.link_nodes(
                source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink")
            ).configure()
        if graph is not None:
            graph.vpush(frame)
            with contextlib.suppress(BlockingIOError, EOFError):
                while True:
                    yield graph.vpull()
        elif frame is not None:
            yield frame


def _open(source: str) -> av.container.InputContainer:
    """Open a camera, a stream or a file with PyAV."""
    if camera := camera_of(source):
        if sys.platform == "win32":
            return av.open(f"video={camera}", format="dshow")
        if sys.platform == "darwin":
            return av.open(camera, format="avfoundation", options={"framerate": "30"})
        return av.open(f"/dev/video{camera}" if camera.isdigit() else camera, format="v4l2")
    if is_url(source):  # over UDP, lost packets smear frames
        return av.open(
            source, timeout=_TIMEOUT_S, options={"analyzeduration": "500000", "rtsp_flags": "prefer_tcp"}, **_ANY_TITLE
        )
    # With the prefix, a colon in a name is not taken for a protocol.
    return av.open(f"file:{source}", **_ANY_TITLE)
