"""The SQLite file that holds an inspection. docs/inspection.md describes its tables."""

import contextlib
import dataclasses
import json
import os
import sqlite3
import struct
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmcrack.errors import InputError
from mmcrack.inspection.records import InputRecord, Options, Overlap, View
from mmcrack.measure.trace import Trace
from mmcrack.sources.photo import Shot

FORMAT_VERSION = 1
STORE_NAME = "inspection.sqlite"

_SCHEMA = f"""
BEGIN;
CREATE TABLE options (record TEXT NOT NULL);
CREATE TABLE inputs (name TEXT PRIMARY KEY, position INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE views (key TEXT PRIMARY KEY, input TEXT, digest TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX views_by_input ON views (input);
CREATE INDEX views_by_digest ON views (digest);
CREATE TABLE cracks (
    view TEXT NOT NULL, id TEXT NOT NULL, area_px INTEGER NOT NULL, from_photo INTEGER NOT NULL, confidence REAL,
    lines BLOB NOT NULL, PRIMARY KEY (view, id)
);
CREATE TABLE overlaps (first TEXT NOT NULL, second TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (first, second));
CREATE TABLE edits (
    step INTEGER NOT NULL, view TEXT NOT NULL, subject TEXT NOT NULL, record TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (step, view, subject)
);
CREATE INDEX edits_by_view ON edits (view);
CREATE TABLE written_files (path BLOB NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (path, digest));
INSERT INTO options VALUES ('{{}}');
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_WKB_LINES, _WKB_LINE = 1005, 1002  # MultiLineString Z and LineString Z; the width takes the place of z


class Store:
    """An open inspection. Several threads may share it. Use it in a `with` block."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.RLock()
        self._connection = sqlite3.connect(folder / STORE_NAME, timeout=30, check_same_thread=False)
        try:
            version = self.query("PRAGMA user_version")[0][0]
            if version > FORMAT_VERSION:
                raise InputError(f"{folder} was written by a later mmcrack. Upgrade to open it.")
            if version == 0:
                self._connection.executescript(_SCHEMA)
        except BaseException:
            self._connection.close()
            raise

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Run the block as one transaction: all of its changes are stored, or none."""
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.folder / STORE_NAME} cannot be used: {error}.") from error

    @contextlib.contextmanager
    def many_commits(self) -> Iterator[None]:
        """Make commits cheap within the block. A power cut may lose the latest ones, but never damages the file."""
        self.query("PRAGMA journal_mode = WAL")
        self.query("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            self.query("PRAGMA synchronous = FULL")
            with contextlib.suppress(InputError):  # it stays in this mode while a review has the file open
                self.query("PRAGMA busy_timeout = 0")
                self.query("PRAGMA journal_mode = DELETE")
            self.query("PRAGMA busy_timeout = 30000")

    def query(self, sql: str, *values: Any) -> list[tuple]:
        """Run one SQL statement in its own transaction, and return its rows."""
        with self.transaction() as connection:
            return connection.execute(sql, values).fetchall()

    @property
    def options(self) -> Options:
        return Options(**json.loads(self.query("SELECT record FROM options")[0][0]))

    @options.setter
    def options(self, options: Options) -> None:
        self.query("UPDATE options SET record = ?", _as_json(options))

    def inputs(self) -> list[InputRecord]:
        return [InputRecord(**json.loads(row)) for (row,) in self.query("SELECT record FROM inputs ORDER BY position")]

    def views(self) -> list[View]:
        """Return the views of the current inputs, in order."""
        sql = "SELECT views.record FROM inputs JOIN views ON input = name ORDER BY position, views.rowid"
        return [_as_view(record) for (record,) in self.query(sql)]

    def set_aside_views(self) -> list[View]:
        """Return the views whose inputs have gone, but which are kept because a person has edited them."""
        return [_as_view(record) for (record,) in self.query("SELECT record FROM views WHERE input IS NULL")]

    def views_of(self, name: str) -> list[View]:
        """Return the views of the input `name`."""
        return [_as_view(record) for (record,) in self.query("SELECT record FROM views WHERE input = ?", _text(name))]

    def views_showing(self, digest: str) -> list[View]:
        """Return the views whose picture has this digest, including those that are set aside."""
        return [_as_view(record) for (record,) in self.query("SELECT record FROM views WHERE digest = ?", digest)]

    def traces(self, key: str) -> dict[str, Trace]:
        """Return the traces that were found in a view, by id, before any edit."""
        sql = "SELECT id, lines, area_px, from_photo, confidence FROM cracks WHERE view = ? ORDER BY id"
        return {
            id: Trace(_from_wkb(lines), area, bool(from_photo), confidence)
            for id, lines, area, from_photo, confidence in self.query(sql, key)
        }

    def overlaps(self) -> list[Overlap]:
        return [
            Overlap(**json.loads(row)) for (row,) in self.query("SELECT record FROM overlaps ORDER BY first, second")
        ]

    def put_overlaps(self, overlaps: Iterable[Overlap], views: Iterable[View]) -> None:
        """Replace the overlaps, and store what matching has learnt about the views."""
        with self.transaction() as connection:
            connection.executemany("UPDATE views SET record = ? WHERE key = ?", [(_as_json(v), v.key) for v in views])
            connection.execute("DELETE FROM overlaps")
            rows = [(overlap.first, overlap.second, _as_json(overlap)) for overlap in overlaps]
            connection.executemany("INSERT INTO overlaps VALUES (?, ?, ?)", rows)

    def put_input(self, position: int, record: InputRecord, found: Sequence[tuple[View, Mapping[str, Trace]]]) -> None:
        """Replace all that is stored about one input."""
        with self.transaction() as connection:
            self._remove_views(connection, record.name)
            connection.execute("REPLACE INTO inputs VALUES (?, ?, ?)", (_text(record.name), position, _as_json(record)))
            for view, traces in found:
                values = view.key, _text(view.input), view.digest, _as_json(view)
                connection.execute("REPLACE INTO views VALUES (?, ?, ?, ?)", values)
                self._put_traces(connection, view.key, traces)

    def update_view(self, view: View, traces: Mapping[str, Trace]) -> None:
        with self.transaction() as connection:
            connection.execute("UPDATE views SET record = ? WHERE key = ?", (_as_json(view), view.key))
            self._put_traces(connection, view.key, traces)

    def move_input(self, name: str, position: int) -> None:
        self.query("UPDATE inputs SET position = ? WHERE name = ?", position, _text(name))

    def remove_inputs(self, names: Iterable[str]) -> None:
        with self.transaction() as connection:
            for name in names:
                self._remove_views(connection, name)
                connection.execute("DELETE FROM inputs WHERE name = ?", (_text(name),))

    def note_written(self, paths: Iterable[str], digest: str = "") -> None:
        """Record that these files are generated, so that they may be removed later. Masks come with their digest."""
        with self.transaction() as connection:
            rows = [(os.fsencode(path), digest) for path in paths]
            connection.executemany("INSERT OR IGNORE INTO written_files VALUES (?, ?)", rows)

    def stamp_written(self, path: str, stamp: str) -> None:
        """Record a hash (`stamp`) of what a generated file shows. It replaces all that was recorded for the file."""
        with self.transaction() as connection:
            connection.execute("DELETE FROM written_files WHERE path = ?", (os.fsencode(path),))
            connection.execute("INSERT INTO written_files VALUES (?, ?)", (os.fsencode(path), stamp))

    def written_digests(self, path: str) -> set[str]:
        """Return the digests or stamps recorded for a generated file. The set is empty for any other file."""
        return {
            digest for (digest,) in self.query("SELECT digest FROM written_files WHERE path = ?", os.fsencode(path))
        }

    def written_files(self) -> set[str]:
        return {os.fsdecode(path) for (path,) in self.query("SELECT DISTINCT path FROM written_files")}

    def forget_written(self, paths: Iterable[str]) -> None:
        with self.transaction() as connection:
            connection.executemany("DELETE FROM written_files WHERE path = ?", [(os.fsencode(path),) for path in paths])

    @staticmethod
    def _remove_views(connection: sqlite3.Connection, name: str) -> None:
        """Delete an input's views and their cracks.

        A view that a person has edited is only set aside, so that its edits return if its picture does.
        """
        values = (_text(name),)
        edited = "EXISTS (SELECT 1 FROM edits WHERE view = key)"
        connection.execute(f"UPDATE views SET input = NULL WHERE input = ? AND {edited}", values)
        connection.execute("DELETE FROM cracks WHERE view IN (SELECT key FROM views WHERE input = ?)", values)
        connection.execute("DELETE FROM views WHERE input = ?", values)

    @staticmethod
    def _put_traces(connection: sqlite3.Connection, key: str, traces: Mapping[str, Trace]) -> None:
        connection.execute("DELETE FROM cracks WHERE view = ?", (key,))
        rows = [(key, id, t.area_px, t.from_photo, t.confidence, _to_wkb(t.lines)) for id, t in traces.items()]
        connection.executemany("INSERT INTO cracks VALUES (?, ?, ?, ?, ?, ?)", rows)


def _text(name: str) -> str:
    """Escape the parts of a file's name that are not valid UTF-8, which SQLite's text must be."""
    return name.encode(errors="backslashreplace").decode()


def _as_json(record: Any) -> str:
    return json.dumps(record, default=lambda part: vars(part) if dataclasses.is_dataclass(part) else part.tolist())


def _as_view(record: str) -> View:
    values = json.loads(record)
    return View(**values | {"shot": Shot(**values["shot"])})


def _to_wkb(lines: Sequence[np.ndarray]) -> bytes:
    """Encode a trace's lines as well-known binary (WKB)."""
    parts = (struct.pack("<BII", 1, _WKB_LINE, len(line)) + line.astype("<f8").tobytes() for line in lines)
    return struct.pack("<BII", 1, _WKB_LINES, len(lines)) + b"".join(parts)


def _from_wkb(blob: bytes) -> list[np.ndarray]:
    lines, offset = [], 9
    while offset < len(blob):
        count = struct.unpack_from("<I", blob, offset + 5)[0]
        lines.append(np.frombuffer(blob, "<f8", 3 * count, offset + 9).reshape(-1, 3).astype(np.float32))
        offset += 9 + 24 * count
    return lines
