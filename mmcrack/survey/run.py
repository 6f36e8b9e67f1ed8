"""Going through the inputs, so that one that fails costs only itself, and writing the tables and the report."""

import dataclasses
import hashlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
from tqdm import tqdm

from mmcrack import __version__
from mmcrack.errors import InputError
from mmcrack.files import write_text
from mmcrack.report.page import write_report
from mmcrack.report.records import Record
from mmcrack.report.tables import write_tables
from mmcrack.survey.claims import RECORDS
from mmcrack.survey.inputs import Input
from mmcrack.survey.settings import Settings

SMALL_PIXELS = 4_000_000
WORKERS = min(cv2.getNumberOfCPUs(), 4)  # more would only wait for the interpreter's lock
_one_large_job = threading.RLock()


@contextmanager
def room_for(pixels: int) -> Iterator[None]:
    """Small pictures go side by side, which keeps every core busy. Large ones take turns, which bounds memory."""
    if pixels <= SMALL_PIXELS:
        yield
    else:
        with _one_large_job:
            yield


def run_survey(
    inputs: Sequence[Input],
    process: Callable[[Input, threading.Event], Record],
    settings: Settings,
    method: Mapping[str, str],
    skip_done: bool = False,
) -> list[Record]:
    """Ctrl-C ends it early, with the outputs written for what was done.

    Args:
        process: makes one input's files and record. It should end soon once the event is set.
        method: lines for the report that say how the cracks were found.
        skip_done: reuse an earlier run's result where the input, the method and the settings are the same.
    """
    stop = threading.Event()
    recipe = repr((__version__, dict(method), dataclasses.replace(settings, out=Path(), title="")))

    def handle(item: Input) -> Record:
        saved = _saved(item, settings.out)
        try:
            fingerprint = None if item.is_live else _fingerprint(item, recipe)
            if skip_done and fingerprint and (record := _reusable(saved, fingerprint, settings.out)):
                return record
            if stop.is_set():
                raise InputError("Stopped by the user before it was started.")
            saved.unlink(missing_ok=True)
            record = process(item, stop)
            if record.status == "ok":
                write_text(saved, json.dumps({"fingerprint": fingerprint, "record": vars(record)}))
            return record
        except Exception as error:  # whatever one input does to a library, the others' results must be kept
            cause = str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
            # The report is handed on, so it names the input as the tables do and not by its place on this disk.
            message = cause.replace(item.source, item.name)
            return Record(item.name, "video" if item.is_video else "picture", "failed", message)

    workers = max(WORKERS, sum(item.is_live for item in inputs))
    with _stop_on_interrupt(stop), ThreadPoolExecutor(workers) as pool:
        futures = [pool.submit(handle, item) for item in inputs]
        for future in tqdm(futures, unit="input", leave=False, disable=None):
            while wait([future], timeout=0.5).not_done:  # on Windows, a wait with no end holds Ctrl-C back
                pass
    records = [future.result() for future in futures]
    write_tables(records, settings.out, graded=bool(settings.width_classes))
    if any(item.is_video for item in inputs):
        shrunk = f", shrunk to at most {settings.max_size} px a side" if settings.max_size else ""
        method = {**method, "Video frames": ("All" if settings.every == 1 else f"One in {settings.every}") + shrunk}
    write_report(records, settings.out, settings.title, method, settings.width_classes)
    if earlier := set((settings.out / RECORDS).glob("*.json")) - {_saved(item, settings.out) for item in inputs}:
        print(
            f"note: {settings.out} also holds an earlier run's files, for {len(earlier)} other inputs. They are not in "
            "this report. To hand a folder over, run into a new one.",
            file=sys.stderr,
        )
    return records


def _saved(item: Input, out: Path) -> Path:
    return out / RECORDS / f"{hashlib.sha256(os.fsencode(item.stem)).hexdigest()[:20]}.json"


def _fingerprint(item: Input, recipe: str) -> str:
    status = Path(item.source).stat()
    return hashlib.sha256(repr((recipe, item.name, status.st_size, status.st_mtime_ns)).encode()).hexdigest()


def _reusable(saved: Path, fingerprint: str, out: Path) -> Record | None:
    with suppress(FileNotFoundError, json.JSONDecodeError):
        earlier = json.loads(saved.read_text())
        if earlier["fingerprint"] == fingerprint and all(
            (out / file).exists() for file in earlier["record"]["files"].values()
        ):
            return Record(**earlier["record"])
    return None


@contextmanager
def _stop_on_interrupt(stop: threading.Event) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only it may handle signals
        yield
        return
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
