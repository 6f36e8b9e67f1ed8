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
    """One photograph, raster, video or live source that a run is given."""

    source: str  # a path, or an address that may hold a password
    name: str  # as the tables show it
    stem: str  # the name of its output files, without their extension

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
        """The reason why its georeferencing cannot be used. Empty if it can, or if there is none."""
        return self._georeferencing[1]

    @cached_property
    def _georeferencing(self) -> tuple[bool, str]:
        """Whether it is a raster with a usable grid, and the reason if its grid cannot be used."""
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
    """List the visible files in the source folders that are neither inputs nor known companions, such as sidecars."""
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
    """Return an input for each named file or live source, and for each file with one of `suffixes` in a folder."""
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
    return _uniquely_named_inputs(list(found.values()))


def _is_live(source: str) -> bool:
    return is_url(source) or camera_of(source) is not None


def _walk(root: Path, suffixes: Collection[str]) -> list[Path]:
    """List the files with one of `suffixes` below `root`.

    A folder that cannot be listed is included too, so that it is reported as a failed input and the rest are done.
    """
    unlisted: list[OSError] = []
    files = [path for path in walk_files(root, is_generated, unlisted.append) if path.suffix.lower() in suffixes]
    return files + [Path(error.filename) for error in unlisted if Path(error.filename) != root]


def _uniquely_named_inputs(found: list[tuple[str, PurePosixPath, PurePosixPath]]) -> list[Input]:
    """Make inputs with unique names and stems from (source, path below its folder, that folder).

    An input's name is its path below its folder. Parent folders are added only where two names would clash.
    """
    names = _first_unique(len(found), lambda i: _with_folders(found[i][1], found[i][2]))
    stems = _first_unique(len(found), lambda i: [str(PurePosixPath(names[i]).with_suffix("")), names[i]])
    return [
        Input(source, public_name(source) if _is_live(source) else name, stem)
        for (source, *_), name, stem in zip(found, names, stems, strict=True)
    ]


def _with_folders(below: PurePosixPath, root: PurePosixPath) -> list[str]:
    """Return the path `below`, and then that path with more and more of the folders of `root` in front."""
    return [str(PurePosixPath(*root.parts[len(root.parts) - count :], below)) for count in range(len(root.parts) + 1)]


def _first_unique(count: int, choices_of: Callable[[int], list[str]]) -> list[str]:
    """Pick a unique name for each of `count` items from its list of choices.

    Every clashing item moves on to its next choice until none clash. Items with no choice left are numbered. Case is
    ignored, as many disks ignore it.
    """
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
