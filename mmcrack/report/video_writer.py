"""Writing video as H.264 in MP4, with each frame at its own time."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

_TICKS_PER_SECOND = 90_000


class VideoWriter:
    """Writes RGB frames to an MP4 file. Call `write` for each frame, and then `close`."""

    def __init__(self, path: Path, rate: float) -> None:
        # The file is written in fragments, so that it plays however the run ends. Closing it makes it a plain MP4.
        layout = {"movflags": "+hybrid_fragmented", "frag_duration": "1000000", "flush_packets": "1"}
        path.parent.mkdir(parents=True, exist_ok=True)
        self._container = av.open(f"file:{path}", "w", format="mp4", options=layout)
        # Without B-frames packets come in order, so each lasts until the next.
        options = {"preset": "superfast", "crf": "23", "bf": "0"}
        self._stream = self._container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        self._held: av.Packet | None = None
        self.frames = 0

    def write(self, image: np.ndarray, time: float) -> None:
        """Add an RGB frame that is shown from `time`, in seconds. The first frame sets the video's size."""
        if self.frames == 0:
            self._configure(*image.shape[:2])
        height, width = self._stream.codec_context.height, self._stream.codec_context.width
        # Browsers play only even sizes, and a stream may change its size midway.
        image = cv2.copyMakeBorder(image, 0, image.shape[0] % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
        if image.shape[:2] != (height, width):
            image = cv2.resize(image, (width, height))
        frame = av.VideoFrame.from_ndarray(cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420), format="yuv420p")
        frame.pts, frame.time_base = round(time * _TICKS_PER_SECOND), Fraction(1, _TICKS_PER_SECOND)
        self._mux(self._stream.encode(frame))
        self.frames += 1

    def close(self, end_time: float) -> None:
        """Finish the file. The last frame lasts until `end_time`, in seconds."""
        with self._container:
            if self.frames:
                self._mux(self._stream.encode(None))
                self._write_held(round(end_time * _TICKS_PER_SECOND))

    def _configure(self, height: int, width: int) -> None:
        codec = self._stream.codec_context
        codec.height, codec.width, codec.pix_fmt = height + height % 2, width + width % 2, "yuv420p"
        self._stream.time_base = codec.time_base = Fraction(1, _TICKS_PER_SECOND)
        codec.colorspace = 6  # BT.601, which is what OpenCV converts to

    def _mux(self, packets: list[av.Packet]) -> None:
        """Write the packets, but hold back the last: its duration is known only when the next one comes."""
        for packet in packets:
            self._write_held(packet.pts or 0)
            self._held = packet

    def _write_held(self, until: int) -> None:
        """Write the packet that was held back, with a duration that ends at the tick `until`."""
        if self._held is not None:
            self._held.duration = max(until - (self._held.pts or 0), 1)
            self._container.mux(self._held)
