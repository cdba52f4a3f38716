"""A project's takes in SQLite. Samples never change once stored, so every edit can be undone."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.motion import Take
from aptui.core.text import counted

FORMAT = 1
INTERRUPTED = "its recording was interrupted"
Use = Literal["train", "test", "aside"]

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS takes (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    place INTEGER,  -- the key of the take that this one was edited from, which keeps the order
    id TEXT NOT NULL, object TEXT NOT NULL, origin TEXT NOT NULL, unit TEXT NOT NULL,
    label TEXT NOT NULL, note TEXT NOT NULL,
    use TEXT NOT NULL CHECK (use IN ('train', 'test', 'aside', 'recording', 'deleted'))
);
CREATE TABLE IF NOT EXISTS samples (
    key INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    dimensions INTEGER NOT NULL,
    extras TEXT NOT NULL,  -- a JSON list of column names
    rows BLOB NOT NULL  -- little-endian doubles: for each sample its time, position and extras
);
CREATE TABLE IF NOT EXISTS edits (step INTEGER PRIMARY KEY, description TEXT NOT NULL, before TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Entry:
    """A stored take. `key` is its row, and `note` says why it was set aside."""

    key: int
    take: Take
    use: Use
    note: str


class TakeStore:
    """Safe to share between threads. A call that returns has reached the disk.

    `version` grows with every change to the entries, so that a screen can tell when to read them again.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.version = path, 0
        self._lock = threading.RLock()
        self._samples: dict[int, Take] = {}
        self._listed: tuple[int, list[Entry]] = (-1, [])
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def entries(self) -> list[Entry]:
        """Every take that is neither deleted nor still being recorded, oldest first. The same list until a change."""
        if self._listed[0] != self.version:
            self._listed = self._list()
        return self._listed[1]

    def _list(self) -> tuple[int, list[Entry]]:
        if not self.path.exists():
            return self.version, []
        with self._transaction() as database:
            rows = database.execute(
                "SELECT key, id, label, object, origin, unit, use, note FROM takes "
                "WHERE use IN ('train', 'test', 'aside') ORDER BY coalesce(place, key), key"
            ).fetchall()
            return self.version, [Entry(row[0], self._take(database, *row[:6]), *row[6:]) for row in rows]

    def takes(self, *uses: Use) -> list[Take]:
        """The takes marked for these uses; by default all that are not set aside."""
        return [entry.take for entry in self.entries() if entry.use in (uses or ("train", "test"))]

    def keep_progress(self, take: Take) -> None:
        """Save the take that is being recorded of an object, so that it survives a kill."""
        with self._transaction() as database:
            self._drop_progress(database, take.object)
            self._insert(database, take, "recording")

    def drop_progress(self, object_name: str) -> None:
        with self._transaction() as database:
            self._drop_progress(database, object_name)

    def recover(self) -> int:
        """Set aside the takes that a kill left in progress, and count them. Only the one writer may call this."""
        with self._transaction() as database:
            keys = database.execute("SELECT key FROM takes WHERE use = 'recording'").fetchall()
            for (key,) in keys:
                database.execute(
                    "UPDATE takes SET use = 'aside', note = ?, id = ? WHERE key = ?",
                    (INTERRUPTED, self._next_id(database), key),
                )
            self.version += len(keys)
            return len(keys)

    def add_recorded(self, take: Take, use: Use = "train", note: str = "", replaces: Sequence[int] = ()) -> Entry:
        """Number and store a finished take, in place of its saved progress and of the entries that it replaces."""
        with self._transaction() as database:
            self._drop_progress(database, take.object)
            database.executemany("UPDATE takes SET use = 'deleted' WHERE key = ?", [(key,) for key in replaces])
            take = replace(take, id=self._next_id(database))
            self.version += 1
            return Entry(self._insert(database, take, use, note), take, use, note)

    def add(self, takes: Sequence[Take], use: Use = "train", note: str = "") -> None:
        """Import takes. An id that is in use gets a suffix."""
        with self._edit(f"import {counted(len(takes), 'take')}", []) as (database, created):
            created += [self._insert(database, take, use, note) for take in self._with_free_ids(database, takes)]

    def label(self, keys: Sequence[int], label: str) -> None:
        with self._edit(f"label {counted(len(keys), 'take')}", keys) as (database, _):
            database.executemany("UPDATE takes SET label = ? WHERE key = ?", [(label, key) for key in keys])

    def mark(self, keys: Sequence[int], use: Use) -> None:
        """Use takes for training or testing, or set them aside. This also brings back what was set aside."""
        with self._edit(f"mark {counted(len(keys), 'take')}", keys) as (database, _):
            database.executemany("UPDATE takes SET use = ?, note = '' WHERE key = ?", [(use, key) for key in keys])

    def delete(self, keys: Sequence[int]) -> None:
        self.replace(keys, [], f"delete {counted(len(keys), 'take')}")

    def replace(self, keys: Sequence[int], takes: Sequence[Take], description: str) -> None:
        """Put edited takes in the place of entries, as trimming, splitting and joining do."""
        if not keys:
            return
        with self._edit(description, keys) as (database, created):
            query = "SELECT coalesce(place, key), use, note FROM takes WHERE key = ?"
            place, use, note = database.execute(query, keys[:1]).fetchone()
            database.executemany("UPDATE takes SET use = 'deleted' WHERE key = ?", [(key,) for key in keys])
            created += [self._insert(database, take, use, note, place) for take in self._with_free_ids(database, takes)]

    @property
    def last_edit(self) -> int:
        """The number of edits that can be undone."""
        with self._transaction() as database:
            return int(database.execute("SELECT count(*) FROM edits").fetchone()[0])

    def undo(self) -> str | None:
        """Take back the last edit, even one from an earlier day, and say what it was."""
        with self._transaction() as database:
            last = database.execute("SELECT step, description, before FROM edits ORDER BY step DESC").fetchone()
            if last is None:
                return None
            database.executemany("UPDATE takes SET label = ?, use = ?, note = ? WHERE key = ?", json.loads(last[2]))
            database.execute("DELETE FROM edits WHERE step = ?", last[:1])
            self.version += 1
            return str(last[1])

    @contextmanager
    def _edit(self, description: str, keys: Sequence[int]) -> Iterator[tuple[sqlite3.Connection, list[int]]]:
        """A transaction that can be undone. Its body lists the keys that it creates."""
        with self._transaction() as database:
            query = "SELECT label, use, note, key FROM takes WHERE key IN (SELECT value FROM json_each(?))"
            before = database.execute(query, (json.dumps(list(keys)),)).fetchall()
            created: list[int] = []
            yield database, created
            before += [("", "deleted", "", key) for key in created]
            database.execute("INSERT INTO edits VALUES (NULL, ?, ?)", (description, json.dumps(before)))
            self.version += 1

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                with self._connection:
                    yield self._connection
            except sqlite3.OperationalError as error:
                raise AptuiError(f"Cannot use {self.path}: {error}. Check its permissions and free space.") from error
            except sqlite3.DatabaseError as error:
                raise self._damaged(error) from error

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, check_same_thread=False)
        database.execute("PRAGMA foreign_keys = ON")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise AptuiError(f"{self.path} has format {version}, and this aptui knows up to {FORMAT}. Upgrade aptui.")
        if not version:
            database.executescript(_SCHEMA)
        return database

    def _damaged(self, cause: object) -> AptuiError:
        return AptuiError(f"{self.path} is damaged: {cause}. Restore a copy, or move it away to start with no takes.")

    def _take(self, database: sqlite3.Connection, key: int, take_id: str, label: str, *texts: str) -> Take:
        if key not in self._samples:
            found = database.execute("SELECT dimensions, extras, rows FROM samples WHERE key = ?", (key,)).fetchone()
            try:
                dimensions, names = found[0], json.loads(found[1])
                rows = np.frombuffer(found[2], "<f8").reshape(-1, 1 + dimensions + len(names))
            except (TypeError, ValueError) as error:
                raise self._damaged(f"take {take_id} cannot be read") from error
            extras = dict(zip(names, rows.T[1 + dimensions :], strict=True))
            name, origin, unit = texts
            self._samples[key] = Take(take_id, rows[:, 0], rows[:, 1 : 1 + dimensions], "", name, origin, unit, extras)
        if self._samples[key].label != label:
            self._samples[key] = replace(self._samples[key], label=label)
        return self._samples[key]

    @staticmethod
    def _insert(database: sqlite3.Connection, take: Take, use: str, note: str = "", place: int | None = None) -> int:
        (key,) = database.execute(
            "INSERT INTO takes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
            (place, take.id, take.object, take.origin, take.unit, take.label, note, use),
        ).fetchone()
        rows = np.column_stack([take.times, take.positions, *take.extras.values()]).astype("<f8").tobytes()
        database.execute(
            "INSERT INTO samples VALUES (?, ?, ?, ?)", (key, take.dimensions, json.dumps([*take.extras]), rows)
        )
        return int(key)

    @staticmethod
    def _drop_progress(database: sqlite3.Connection, object_name: str) -> None:
        database.execute("DELETE FROM takes WHERE use = 'recording' AND object = ?", (object_name,))

    @staticmethod
    def _next_id(database: sqlite3.Connection) -> str:
        """Deleted takes keep their numbers, since undoing brings them back."""
        query = "SELECT coalesce(max(CAST(id AS INTEGER)), 0) FROM takes WHERE length(id) < 16"
        return str(database.execute(query).fetchone()[0] + 1)

    @staticmethod
    def _with_free_ids(database: sqlite3.Connection, takes: Iterable[Take]) -> Iterator[Take]:
        used = {name for (name,) in database.execute("SELECT id FROM takes WHERE use != 'deleted'")}
        for take in takes:
            name, copy = take.id, 1
            while name in used:
                copy += 1
                name = f"{take.id}-{copy}"
            used.add(name)
            yield replace(take, id=name)
