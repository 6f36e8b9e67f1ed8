"""Which files and folders of an output folder are ours, to write over and to pass over when looking for inputs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mmcrack.errors import InputError

RECORDS = ".mmcrack"
OUTPUT_FOLDERS = ("masks", "overlays", "previews", "frames", "geojson", "labelme")


def is_ours(output: Path) -> bool:
    return _claim(output).exists()


@contextmanager
def claiming(out: Path, inputs: Sequence[Path], folders: Sequence[str] = OUTPUT_FOLDERS) -> Iterator[None]:
    """Refuse if the run's outputs could replace an input or someone else's file. Only what it writes stays ours."""
    written = {(out / folder).resolve() for folder in folders}
    for path in inputs:
        if not written.isdisjoint(path.resolve().parents):
            raise InputError(f"The input {path} lies where the outputs would go. Give another --out.")
    outputs = [out / name for name in (*folders, "cracks.csv", "images.csv", "report.html")]
    for output in outputs:
        if not is_ours(output) and (output.is_file() or any(output.glob("*"))):
            raise InputError(f"{output} was not made by mmcrack, and would be written over. Give another --out.")
    (out / RECORDS).mkdir(parents=True, exist_ok=True)
    for output in outputs:
        _claim(output).touch()
    try:
        yield
    finally:
        for output in outputs:
            if not output.exists():
                _claim(output).unlink(missing_ok=True)


def _claim(output: Path) -> Path:
    """The empty file that marks a folder or table as ours."""
    return output.parent / RECORDS / f"owns-{output.name}"
