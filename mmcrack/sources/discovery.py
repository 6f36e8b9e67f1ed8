"""Finding the inputs, and giving each a name of its own in the output folder."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mmcrack.errors import InputError
from mmcrack.files import is_generated, walk_files
from mmcrack.sources.addresses import camera_of, is_url, public_name

VIDEO_SUFFIXES = frozenset(".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ts .webm .wmv".split())  # noqa: SIM905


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
        if Path(self.source).suffix.lower() not in (".tif", ".tiff"):
            return False
        from mmcrack.sources.raster import is_georeferenced  # slow to import

        return is_georeferenced(Path(self.source))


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
        raise InputError(f"Nothing to read in {', '.join(sources)}. Looked for {' '.join(sorted(suffixes))}.")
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
