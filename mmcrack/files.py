"""Listing and writing files."""

import codecs
import csv
import hashlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmcrack.errors import InputError

PRIVATE_FOLDER = ".mmcrack"


def _fail(error: OSError) -> None:
    raise error


def walk_files(root: Path, skip: Callable[[Path], bool], on_error: Callable[[OSError], None] = _fail) -> Iterator[Path]:
    """Yield the files below a folder, sorted, without hidden ones and without the sub-folders that `skip` picks."""
    seen = set()
    for place, folders, files in os.walk(root, onerror=on_error, followlinks=True):
        here = Path(place)
        seen.add(here.resolve())
        visible = (name for name in sorted(folders) if not name.startswith((".", "__MACOSX", "@eaDir")))
        folders[:] = [name for name in visible if (here / name).resolve() not in seen and not skip(here / name)]
        yield from (here / name for name in sorted(files) if not name.startswith("."))


@contextmanager
def atomic_path(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which takes the place of `path` if the block succeeds.

    `durable` also waits for the disk, so that a power cut cannot leave an empty file under the name.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def generated_mark(output: Path) -> Path:
    """Return the path of the empty file that marks an output in a results folder as generated."""
    return output.parent / PRIVATE_FOLDER / f"owns-{output.name}"


def is_generated(output: Path) -> bool:
    return generated_mark(output).exists()


def bytes_digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def file_digest(path: Path) -> str:
    return bytes_digest(path.read_bytes())


def read_text(path: Path) -> str:
    """Read a user's text file: UTF-8, or the UTF-16 that Windows' tools write."""
    contents = path.read_bytes()
    try:
        return contents.decode("utf-16" if contents.startswith((codecs.BOM_LE, codecs.BOM_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as UTF-8; a spreadsheet calls that "CSV UTF-8".') from None


def write_bytes(path: Path, contents: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(contents)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Mapping[str, Any]], Any]]:
    """Yield a function that writes a row. Text that a spreadsheet would run gets a leading apostrophe."""
    with (
        atomic_path(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        yield lambda row: writer.writerow({key: _as_text(value) for key, value in row.items()})


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with csv_writer(path, columns) as write_row:
        for row in rows:
            write_row(row)


def _as_text(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return value
