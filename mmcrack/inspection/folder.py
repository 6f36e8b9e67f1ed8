"""The results folder: which of its files are generated, and who may write in it."""

import contextlib
import itertools
import sqlite3
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from mmcrack.errors import InputError
from mmcrack.files import PRIVATE_FOLDER, file_digest, generated_mark, is_generated
from mmcrack.inspection.store import STORE_NAME, Store

ALWAYS_WRITTEN = (
    *("pictures", "overlays", "previews", "closeups", "frames", "geojson"),
    *("cracks.csv", "images.csv", "summary.json", "report.html", STORE_NAME),
)


def open_store(folder: Path) -> Store:
    """Open the inspection in a results folder. Raise an `InputError` that says why, if there is none."""
    if _is_from_first_release(folder):
        raise InputError(
            f"{folder} was written by mmcrack 0.1, which kept no findings. "
            "Run `mmcrack predict` again on the photographs."
        )
    if not (folder / STORE_NAME).is_file():
        raise InputError(f"{folder} holds no inspection. `mmcrack predict` and `mmcrack measure` make one.")
    return Store(folder)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock the folder during the block. Raise an `InputError` if another process is writing its outputs.

    The system frees the lock when a process dies.
    """
    (folder / PRIVATE_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(folder / PRIVATE_FOLDER / "lock", timeout=0)
    except sqlite3.OperationalError:
        raise InputError(f"{folder} cannot be written to.") from None
    with contextlib.closing(lock):
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise InputError(
                f"Another run is writing to {folder}. Wait for it to end, or give another --out."
            ) from None
        yield


def check_inputs_lie_elsewhere(folder: Path, names: Sequence[str], inputs: Iterable[Path]) -> None:
    """Raise an `InputError` if an input lies inside one of the outputs `names` of the folder."""
    written = {(folder / name).resolve() for name in names}
    for parent, path in {path.resolve().parent: path for path in inputs}.items():
        if not written.isdisjoint([parent, *parent.parents]):
            raise InputError(f"The input {path} lies where the outputs would go. Give another --out.")


def check_free(folder: Path, names: Sequence[str]) -> None:
    """Raise an `InputError` if an output of one of these names would replace something that mmcrack did not make."""
    for output in (folder / name for name in names):
        if not is_generated(output) and (output.is_file() or any(output.glob("*"))):
            raise InputError(
                f"{output} was not made by mmcrack, and would be written over. Move it, or use another folder."
            )


@contextlib.contextmanager
def generating(folder: Path, names: Sequence[str]) -> Iterator[None]:
    """Mark the outputs that the block writes as generated, so that a later run may replace them."""
    check_free(folder, names)
    for name in names:
        generated_mark(folder / name).touch()
    try:
        yield
    finally:
        for name in names:
            if not (folder / name).exists():
                generated_mark(folder / name).unlink(missing_ok=True)


def set_aside_first_release(folder: Path, inputs: Iterable[Path]) -> None:
    """Move any results of mmcrack 0.1 into a sub-folder. They are kept because their masks may have been repainted."""
    if not _is_from_first_release(folder):
        return
    names = [path.name for path in folder.iterdir() if is_generated(path) and path.name != "labelme"]
    check_inputs_lie_elsewhere(folder, names, inputs)
    places = (folder / f"mmcrack-0.1{f'-{count}' if count else ''}" for count in itertools.count())
    aside = next(place for place in places if not place.exists())
    (aside / PRIVATE_FOLDER).mkdir(parents=True)
    generated_mark(aside).touch()
    for path in [*(folder / name for name in names), *(folder / PRIVATE_FOLDER).glob("*.json")]:
        path.rename(aside / path.relative_to(folder))
    print(f"note: the results of mmcrack 0.1 in this folder were moved to {aside}.", file=sys.stderr)


def _is_from_first_release(folder: Path) -> bool:
    return (
        is_generated(folder / "images.csv")
        and (folder / "images.csv").exists()
        and not is_generated(folder / STORE_NAME)
    )


def is_repainted(store: Store, mask: str) -> bool:
    """Say whether a person has repainted the mask: its file exists, but no run wrote those contents."""
    path = store.folder / mask
    return path.is_file() and file_digest(path) not in store.written_digests(mask)


def remove_unused_files(store: Store, used: Collection[str]) -> None:
    """Delete the generated files that are not in `used`. A repainted mask is a person's work, so it is kept."""
    removed = []
    for name in sorted(store.written_files() - set(used)):
        path = store.folder / name
        # The store may have come from someone else, so its paths are not trusted to stay in the folder.
        if not path.resolve().is_relative_to(store.folder.resolve()):
            continue
        with contextlib.suppress(OSError):  # a file that is open in another program is deleted next time
            if not (name.startswith("masks/") and is_repainted(store, name)):
                path.unlink(missing_ok=True)
            removed.append(name)
            for parent in Path(name).parents[:-1]:
                (store.folder / parent).rmdir()
    store.forget_written(removed)
