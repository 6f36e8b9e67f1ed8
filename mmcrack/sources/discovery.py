"""Finding the inputs, and giving each a name of its own in the output folder."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from mmcrack.errors import InputError, name_some
from mmcrack.files import is_generated, walk_files
from mmcrack.images import RAW_SUFFIXES
from mmcrack.sources.addresses import camera_of, is_url, public_name

# FFmpeg's own list would take in text files, sounds and still pictures too.
_VIDEOS = """.3g2 .3gp .asf .avi .dv .flv .h264 .hevc .m2t .m2ts .m2v .m4v .mjpeg .mkv .mod .mov .mp4 .mpeg .mpg .mts
.mxf .ogv .ts .vob .webm .wmv"""
VIDEO_SUFFIXES = frozenset(_VIDEOS.split())
# World files, overviews, sidecars of picture editors, and what drones and phones save beside a video.
_COMPANIONS = ".aae .j2w .jgw .jpgw .lrf .lrv .mrk .msk .ovr .pgw .pngw .prj .srt .tfw .thm .tifw .wld .xml .xmp"
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Input:
    source: str  # a path, or an address that may hold a password
    name: str  # as the tables show it
    stem: str  # of its outputs

    @property
    def is_live(self) -> bool:
        return _is_live(self.source)

    @property
    def is_video(self) -> bool:
        return self.is_live or Path(self.source).suffix.lower() in VIDEO_SUFFIXES

    @property
    def is_raster(self) -> bool:
        return self._georeferencing[0]

    @property
    def unusable_grid(self) -> str:
        """Why its georeferencing is not used, if it has some that is not."""
        return self._georeferencing[1]

    @cached_property
    def _georeferencing(self) -> tuple[bool, str]:
        path = Path(self.source)
        suffix = path.suffix.lower()
        world_files = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld", f"{path.suffix}.aux.xml")
        has_world_file = any(
            Path(f"{path.with_suffix('')}{form}").exists() for each in world_files for form in (each, each.upper())
        )
        if suffix not in (".tif", ".tiff", ".jp2") and not has_world_file:
            return False, ""
        from mmcrack.sources.raster import check_georeferencing  # slow to import

        return check_georeferencing(path)


def skipped_files(sources: Sequence[str], inputs: Sequence[Input]) -> list[str]:
    """The visible files below the source folders that are no input, nor a known companion of one."""
    read = {Path(item.source).with_suffix("") for item in inputs}
    sourced = {Path(item.source) for item in inputs}

    def is_companion(path: Path) -> bool:
        suffix = path.suffix.lower()
        return (
            suffix in _COMPANIONS.split()
            or path.name.lower() in _SYSTEM_FILES
            or (suffix in RAW_SUFFIXES and path.with_suffix("") in read)
        )

    return [
        path.relative_to(root).as_posix()
        for root in map(Path, sources)
        if root.is_dir()
        for path in walk_files(root, is_generated, lambda error: None)
        if path not in sourced and not is_companion(path) and not is_generated(path)
    ]


def find_inputs(sources: Sequence[str], suffixes: Collection[str]) -> list[Input]:
    """Files as they are named, and everything with one of `suffixes` below each folder."""
    found: dict[object, tuple[str, PurePosixPath, PurePosixPath]] = {}
    for source in sources:
        path = Path(source)
        if _is_live(source):
            name = PurePosixPath(re.sub(r"[^\w-]+", "_", public_name(source)).strip("_"))
            found.setdefault(source, (source, name, PurePosixPath()))
            continue
        if not path.exists():
            raise InputError(f"{public_name(source)} does not exist.")
        root = path if path.is_dir() else path.parent
        for file in _walk(path, suffixes) if path.is_dir() else [path]:
            below = PurePosixPath(file.relative_to(root).as_posix())
            found.setdefault(
                file.parent.resolve() / file.name,
                (str(file), below, PurePosixPath(*root.resolve().parts[1:])),
            )
    if not found:
        others = f" It holds {name_some(skipped)}." if (skipped := skipped_files(sources, [])) else ""
        raise InputError(f"Nothing in {', '.join(sources)} is of a kind that can be read, such as JPEG or PNG.{others}")
    return _named(list(found.values()))


def _is_live(source: str) -> bool:
    return is_url(source) or camera_of(source) is not None


def _walk(root: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder that cannot be listed counts as an input, so that it is reported and the rest are done."""
    closed: list[OSError] = []
    files = [path for path in walk_files(root, is_generated, closed.append) if path.suffix.lower() in suffixes]
    return files + [Path(error.filename) for error in closed if Path(error.filename) != root]


def _named(found: list[tuple[str, PurePosixPath, PurePosixPath]]) -> list[Input]:
    """Each input's path below its source, lengthened only where it would clash with another's."""
    names = _first_unique(len(found), lambda i: _with_folders(found[i][1], found[i][2]))
    stems = _first_unique(len(found), lambda i: [str(PurePosixPath(names[i]).with_suffix("")), names[i]])
    return [
        Input(source, public_name(source) if _is_live(source) else name, stem)
        for (source, *_), name, stem in zip(found, names, stems, strict=True)
    ]


def _with_folders(below: PurePosixPath, root: PurePosixPath) -> list[str]:
    return [str(PurePosixPath(*root.parts[len(root.parts) - count :], below)) for count in range(len(root.parts) + 1)]


def _first_unique(count: int, choices_of: Callable[[int], list[str]]) -> list[str]:
    """Move every clashing item on to its next choice until none clash. Case is ignored, as many disks ignore it."""
    choices, levels = [choices_of(index) for index in range(count)], [0] * count
    while True:
        picked = [options[level] for options, level in zip(choices, levels, strict=True)]
        keys = [unicodedata.normalize("NFC", name).casefold() for name in picked]
        uses = Counter(keys)
        clashing = [index for index, key in enumerate(keys) if uses[key] > 1]
        if not clashing:
            return picked
        movable = [index for index in clashing if levels[index] + 1 < len(choices[index])]
        for index in movable or clashing:
            if not movable:
                first = PurePosixPath(choices[index][0])
                choices[index].append(str(first.with_stem(f"{first.stem}-{index + 1}")))
            levels[index] += 1
