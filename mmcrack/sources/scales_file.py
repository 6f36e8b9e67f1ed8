"""The `--scales` file: a table of `image` and `mm_per_px`, as a spreadsheet saves it."""

import csv
import io
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from mmcrack.errors import InputError, name_some
from mmcrack.files import read_text
from mmcrack.measure.scale import Scale

_COLUMNS = ("image", "mm_per_px")
_LATEST_HEADER = 10  # the last row that may be the header: a title, or a line such as "sep=;", may come first
_LARGEST_BYTES = 50_000_000


def read_scales(path: Path) -> dict[str, float]:
    """Read the scale for each name in the file. A row with no scale is skipped."""
    if path.stat().st_size > _LARGEST_BYTES:
        raise InputError(f"{path} is over the limit of {_LARGEST_BYTES // 10**6} MB for a table of scales.")
    header, *rows = _read_table(path)
    scales: dict[str, float] = {}
    for row in rows:
        cells = dict(zip(header, row, strict=False))
        name, text = (cells.get(column, "") for column in _COLUMNS)
        if any(cell for index, cell in enumerate(row) if index >= len(header) or not header[index]):
            raise InputError(f"{path}: the row of {name} has a cell under no heading. Write scales like 0.25.")
        if text and scales.setdefault(name, scale := _parse_scale(text, f"{path}: the scale of {name}")) != scale:
            raise InputError(f"{path} gives {name} two different scales.")
    return scales


def _read_table(path: Path) -> list[list[str]]:
    """Read the rows from the header on, with the header in lower case."""
    text = read_text(path)
    try:
        for delimiter in ",;\t":
            table = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            for header in itertools.islice(table, _LATEST_HEADER):
                names = [re.sub(r"[ -]+", "_", cell.strip().lower()) for cell in header]
                if all(names.count(column) == 1 for column in _COLUMNS):
                    return [names, *([cell.strip() for cell in row] for row in table)]
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    raise InputError(f"{path} needs a first row with the headings image and mm_per_px, once each.")


def _parse_scale(text: str, subject: str) -> float:
    """Parse and check a scale, which may have a decimal comma. `subject` starts any error message."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{subject}, {text}, could be read in two ways. Write it with a decimal point.")
    try:
        scale = float(text.replace(",", ".").replace("_", " "))
    except ValueError:
        raise InputError(f"{subject}, {text}, is not a plain number such as 0.25.") from None
    try:
        Scale.uniform(scale)
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    return scale


def match_scales(scales: Mapping[str, float], names: Iterable[str]) -> tuple[dict[str, float], list[str]]:
    """Return the scale of each input that a row names, and the rows that name none.

    A row may leave out an input's folders or its extension, or give its whole path, if that fits only one input.
    """
    exact, loose = {}, defaultdict(list)
    for name in names if scales else ():
        exact[name] = name
        for form in {form for tail in _path_tails(name) for form in (tail, str(PurePosixPath(tail).with_suffix("")))}:
            loose[form].append(name)
    whole = {_path_tails(name)[0]: name for name in exact}
    matched: dict[str, float] = {}
    unknown = []
    for row, scale in scales.items():
        tails = _path_tails(row.removeprefix("'")) or [""]  # our own tables put an apostrophe before some names
        # Only a full path may have folders that the input's name lacks. Others would name another picture.
        is_full_path = row.startswith(("/", "\\")) or row[1:2] == ":"
        named = [whole[tail] for tail in tails[: None if is_full_path else 1] if tail in whole][:1]
        fits = [row] if row in exact else named or loose.get(tails[0], [])
        if len(fits) > 1:
            raise InputError(f"In the scales, {row} could be {name_some(fits)}. Write its name in full.")
        if not fits:
            unknown.append(row)
        elif matched.setdefault(fits[0], scale) != scale:
            raise InputError(f"The scales give {fits[0]} two different values.")
    return matched, unknown


def _path_tails(name: str) -> list[str]:
    """Return the name in lower case with forward slashes, and then that path with fewer and fewer of its folders."""
    parts = PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/").strip("/")).parts
    return ["/".join(parts[index:]) for index in range(len(parts))]
