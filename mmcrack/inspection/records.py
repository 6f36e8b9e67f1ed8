"""What an inspection keeps about its inputs and pictures. All of it is plain values, which are stored as JSON."""

import hashlib
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from mmcrack.sources.photo import Shot


@dataclass(frozen=True)
class Options:
    """The user's choices that can be changed without looking for cracks again.

    Attributes:
        scales: the rows of the `--scales` file.
        standard: the name of the standard that `width_classes` come from, if they do.
        skipped: the files in the source folders that the run did not read.
    """

    title: str = "Crack report"
    mm_per_px: float | None = None
    distance_m: float | None = None
    scales: dict[str, float] = field(default_factory=dict)
    width_classes: list[float] = field(default_factory=list)
    standard: str | None = None
    exports: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


@dataclass
class InputRecord:
    """One photograph, raster or video that a run was given.

    Attributes:
        status: `ok`, `failed`, or `partial` for a video that broke off.
        method: lines for the report that say how the cracks were found.
        fingerprint: a hash of the file's size and time, and of the run's settings. `--skip-done` keeps the result
            while this stays the same.
        files: outputs by their role, relative to the results folder.
        video: figures over all of a video's frames.
    """

    name: str
    kind: str
    status: str = "ok"
    message: str = ""
    date: str = ""
    method: dict[str, str] = field(default_factory=dict)
    fingerprint: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    video: dict[str, Any] = field(default_factory=dict)


@dataclass
class View:
    """One picture in which cracks were looked for: a photograph, a raster, or a key frame of a video.

    Attributes:
        key: names the view in the store and in a person's edits. It changes only if the picture's content does.
        input: the name of the input that it comes from.
        stem: the name of its output files, without their extension.
        digest: a hash of the picture's content.
        surface_px: how many of its pixels hold data.
        files: its `picture` and its `mask`, relative to the results folder. The picture is bare: it has no metadata,
            and nothing is drawn on it.
        mask_digest: a hash of the mask file that was measured.
        mask_origin: `model`, `repainted`, `supplied` with its photograph, or supplied `alone`.
        marker: the `homography` to millimetres that a marker gives, and its `description`.
        grid: the same from a raster's georeferencing, with its `transform`, its `crs` and the `source` file.
        sharpness: the strength of its fine detail, divided by that of its coarser detail.
        zoom: its size divided by the source's. It is below 1 for a frame that was shrunk.
    """

    key: str
    input: str
    stem: str
    digest: str
    width: int
    height: int
    surface_px: int
    files: dict[str, str] = field(default_factory=dict)
    mask_digest: str | None = None
    mask_origin: str = "model"
    message: str = ""
    shot: Shot = field(default_factory=Shot)
    marker: dict[str, Any] | None = None
    grid: dict[str, Any] | None = None
    frame: int | None = None
    time: float | None = None
    sharpness: float = 1.0
    zoom: float = 1.0

    @property
    def title(self) -> str:
        return self.input if self.time is None else f"{self.input} at {self.time:.1f} s"

    @property
    def element(self) -> str:
        """The folder that its input lies in, which is taken as the name of a part of the structure."""
        return "" if self.input.count("://") else "/".join(PurePosixPath(self.input).parts[:-1])


@dataclass(frozen=True)
class Overlap:
    """Two views that show some of the same surface.

    Attributes:
        first, second: their keys.
        homography: 3 x 3, from the first's pixels to the second's.
        support: how many features agree with it.
    """

    first: str
    second: str
    homography: list[list[float]]
    support: int


def digest_of(*parts: Any, length: int = 16) -> str:
    """Return a short hash of bytes, arrays and plain values."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            part if isinstance(part, bytes) else part.tobytes() if hasattr(part, "tobytes") else ascii(part).encode()
        )
    return digest.hexdigest()[:length]
