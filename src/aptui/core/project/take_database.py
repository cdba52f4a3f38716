"""The file `takes.sqlite`: its layout, its rows of samples, and what its faults mean to a user."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from aptui.core.documents import refuse_newer
from aptui.core.errors import AptuiError
from aptui.core.motion import Take

FORMAT = 1
NUMBERED = "length(id) < 16"
"""The takes whose id may be a serial number, and not a timestamp or a hash."""

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS takes (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    place INTEGER,  -- the key of the take that this one was edited from, which keeps the order
    id TEXT NOT NULL, object TEXT NOT NULL, origin TEXT NOT NULL, unit TEXT NOT NULL,
    label TEXT NOT NULL, note TEXT NOT NULL,
    use TEXT NOT NULL CHECK (use IN ('train', 'test', 'aside', 'recording', 'deleted')),
    ends_at REAL
);
CREATE INDEX IF NOT EXISTS by_number ON takes (CAST(id AS INTEGER)) WHERE {NUMBERED};
CREATE INDEX IF NOT EXISTS by_time ON takes (origin, object, ends_at);
CREATE INDEX IF NOT EXISTS in_progress ON takes (object) WHERE use = 'recording';
CREATE TABLE IF NOT EXISTS samples (
    key INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    dimensions INTEGER NOT NULL,
    extras TEXT NOT NULL,  -- a JSON list of column names
    rows BLOB NOT NULL,  -- little-endian doubles: for each sample its time, position and extras
    checksum INTEGER NOT NULL  -- CRC-32 of the three columns before, since SQLite notices no change within a value
);
CREATE TABLE IF NOT EXISTS edits (step INTEGER PRIMARY KEY, description TEXT NOT NULL, before TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_NO_WRITING = "Make it and its folder writable, or copy the project."
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Close the program that holds it.",
    sqlite3.SQLITE_CANTOPEN: _NO_WRITING,
    sqlite3.SQLITE_READONLY: _NO_WRITING,
    sqlite3.SQLITE_FULL: "Free some space.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space.",
}


def connect(path: Path) -> sqlite3.Connection:
    """Open a store, laying it out if it is new. Any other database is refused, and left as it is."""
    with ExitStack() as on_failure:
        database = sqlite3.connect(path, check_same_thread=False)
        on_failure.callback(database.close)
        database.execute("PRAGMA foreign_keys = ON")
        query = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version"
        version, tables = database.execute(query).fetchone()
        refuse_newer(path, version, FORMAT)
        if not (version or tables):
            database.executescript(_SCHEMA)
        elif version != FORMAT:
            raise damaged(path, "it is not a store of takes")
        on_failure.pop_all()
    return database


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:  # SQLite's own message quoted the damaged part
        raise damaged(path, "its tables cannot be read") from error
    except sqlite3.DatabaseError as error:
        if remedy := _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise AptuiError(f"Cannot use {path}: {error}. {remedy}") from error
        raise damaged(path, str(error).partition("\n")[0][:100]) from error


def damaged(path: Path, cause: str) -> AptuiError:
    return AptuiError(f"{path} is damaged: {cause}. Restore a copy, or move it away to start with no takes.")


def insert(database: sqlite3.Connection, take: Take, use: str, note: str = "", place: int | None = None) -> int:
    """Store a take, and return its key."""
    texts = (take.id, take.object, take.origin, take.unit, take.label, note, use)
    (key,) = database.execute(
        "INSERT INTO takes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
        (place, *texts, float(take.times[-1]) if len(take) else None),
    ).fetchone()
    rows = np.column_stack([take.times, take.positions, *take.extras.values()]).astype("<f8").tobytes()
    samples = (take.dimensions, json.dumps([*take.extras]), rows)
    database.execute("INSERT INTO samples VALUES (?, ?, ?, ?, ?)", (key, *samples, _checksum(*samples)))
    return int(key)


def read_take(database: sqlite3.Connection, key: int) -> Take | None:
    """A stored take, or None if it is not as it was written."""
    found = database.execute(
        "SELECT dimensions, extras, rows, checksum, id, label, object, origin, unit "
        "FROM takes JOIN samples USING (key) WHERE key = ?",
        (key,),
    ).fetchone()
    if not found or [type(value) for value in found] != [int, str, bytes, int, str, str, str, str, str]:
        return None
    dimensions, columns, content, checksum, take_id, label, name, origin, unit = found
    if checksum != _checksum(dimensions, columns, content):
        return None
    names = json.loads(columns)
    rows = np.frombuffer(content, "<f8").reshape(-1, 1 + dimensions + len(names))
    extras = dict(zip(names, rows.T[1 + dimensions :], strict=True))
    return Take(take_id, rows[:, 0], rows[:, 1 : 1 + dimensions], label, name, origin, unit, extras)


def _checksum(dimensions: int, extras: str, rows: bytes) -> int:
    return zlib.crc32(rows, zlib.crc32(f"{dimensions}{extras}".encode()))
