"""A project's takes. Samples never change once stored, so every edit can be undone."""

import json
import logging
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.motion import Take
from aptui.core.project.take_database import NUMBERED, connect, damaged, explained, insert, read_take
from aptui.core.text import counted

log = logging.getLogger(__name__)

INTERRUPTED = "its recording was interrupted"
MOST_TAKES = 100_000  # a take every ten seconds for seven working weeks; they are all read into memory
Use = Literal["train", "test", "aside"]

_LISTED = "use IN ('train', 'test', 'aside')"
_MOST_OVERLAPPING = 32  # stored takes that a new one is compared with
_SAME_PATH = 0.01  # of a take's extent: two trackings of one video agree this well, and two performances do not
_SAME_ENDS = 0.5  # seconds, by which two cuts of one motion may differ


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
        self._takes: dict[int, Take | None] = {}  # None for a damaged one
        self._listed: tuple[int, list[Entry]] = (-1, [])
        self._connection: sqlite3.Connection | None = None
        self._in_transaction = False

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def entries(self) -> list[Entry]:
        """Every take that is neither deleted nor still being recorded, oldest first. The same list until a change.

        A take whose samples are damaged is left out, with a warning.
        """
        if self._listed[0] != self.version:
            with self._lock:
                everything = f"{_LISTED} ORDER BY coalesce(place, key), key"
                self._listed = self.version, self._select(everything) if self.path.exists() else []
        return self._listed[1]

    def takes(self, *uses: Use) -> list[Take]:
        """The takes marked for these uses; by default all that are not set aside."""
        return [entry.take for entry in self.entries() if entry.use in (uses or ("train", "test"))]

    def keep_progress(self, take: Take) -> None:
        """Save the take that is being recorded of an object, so that it survives a kill."""
        with self.transaction() as database:
            self.drop_progress(take.object)
            insert(database, take, "recording")

    def drop_progress(self, object_name: str) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM takes WHERE use = 'recording' AND object = ?", (object_name,))

    def recover(self) -> int:
        """Set aside the takes that a kill left in progress, and count them. Only the one writer may call this."""
        with self.transaction():
            left = self._select("use = 'recording'")
            for entry in left:
                self.add_recorded(entry.take, "aside", INTERRUPTED)
            return len(left)

    def add_recorded(self, take: Take, use: Use = "train", note: str = "", replaces: Sequence[int] = ()) -> Entry:
        """Number and store a finished take, in place of its saved progress and of the entries that it replaces.

        A recording that is played again gives no second copy: the entry that already holds the motion is returned.
        A whole take replaces an interrupted one of the same motion.
        """
        with self.transaction() as database:
            self.drop_progress(take.object)
            same = [entry for entry in self._same_motion(take) if entry.key not in replaces]
            held = next((entry for entry in same if _holds(entry, take, note)), None)
            gone = [*replaces, *(entry.key for entry in same if entry.note == INTERRUPTED and entry is not held)]
            self._remove(gone)
            if held:
                self.version += bool(gone)
                return held
            self._make_room(1)
            # Deleted takes keep their numbers, since undoing brings them back.
            (last,) = database.execute(f"SELECT max(CAST(id AS INTEGER)) FROM takes WHERE {NUMBERED}").fetchone()
            take = replace(take, id=str((last or 0) + 1))
            entry = Entry(insert(database, take, use, note), take, use, note)
            if self._listed[0] == self.version and not gone:  # so that a new take does not cost a reading of all
                self._listed = self.version + 1, self._listed[1] + self._select("key = ?", entry.key)
            self.version += 1
            return entry

    def add_cuts(self, cuts: Sequence[tuple[Take, str]]) -> tuple[int, int]:
        """Store a recording's takes, each with why it is set aside, if it is, as one edit that can be undone.

        Entries that hold the same motion but were cut differently are replaced, and hand on their label. Returns the
        numbers of takes added and of entries replaced.
        """
        with self.transaction():
            found = [(take, note, self._same_motion(take)) for take, note in cuts]
            held = {entry.key for take, note, same in found for entry in same if _holds(entry, take, note)}
            new = [(take, note, same) for take, note, same in found if not held & {entry.key for entry in same}]
            stale = sorted({entry.key for *_, same in found for entry in same} - held)
            if new or stale:
                with self._edit(f"record {counted(len(new), 'take')}", stale) as (_, created):
                    self._remove(stale)
                    for take, note, same in new:
                        labels = {entry.take.label for entry in same} - {""}
                        labelled = replace(take, label=take.label or (labels.pop() if len(labels) == 1 else ""))
                        created.append(self.add_recorded(labelled, "aside" if note else "train", note).key)
            return len(new), len(stale)

    def add(self, takes: Sequence[Take], use: Use = "train", note: str = "") -> None:
        """Import takes. An id that is in use gets a suffix."""
        with self._edit(f"import {counted(len(takes), 'take')}", []) as (database, created):
            self._make_room(len(takes))
            created += [insert(database, take, use, note) for take in _with_free_ids(database, takes)]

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
            self._remove(keys)
            created += [insert(database, take, use, note, place) for take in _with_free_ids(database, takes)]

    @property
    def last_edit(self) -> int:
        """The number of edits that can be undone."""
        with self.transaction() as database:
            return int(database.execute("SELECT count(*) FROM edits").fetchone()[0])

    def undo(self) -> str | None:
        """Take back the last edit, even one from an earlier day, and say what it was."""
        with self.transaction() as database:
            last = database.execute("SELECT step, description, before FROM edits ORDER BY step DESC").fetchone()
            if last is None:
                return None
            try:
                database.executemany("UPDATE takes SET label = ?, use = ?, note = ? WHERE key = ?", json.loads(last[2]))
            except (TypeError, ValueError) as error:
                raise damaged(self.path, "its last edit cannot be read") from error
            database.execute("DELETE FROM edits WHERE step = ?", last[:1])
            self.version += 1
            return str(last[1])

    @contextmanager
    def _edit(self, description: str, keys: Sequence[int]) -> Iterator[tuple[sqlite3.Connection, list[int]]]:
        """A transaction that can be undone. Its body lists the keys that it creates."""
        with self.transaction() as database:
            query = "SELECT label, use, note, key FROM takes WHERE key IN (SELECT value FROM json_each(?))"
            before = database.execute(query, (json.dumps(list(keys)),)).fetchall()
            created: list[int] = []
            yield database, created
            before += [("", "deleted", "", key) for key in created]
            database.execute("INSERT INTO edits VALUES (NULL, ?, ?)", (description, json.dumps(before)))
            self.version += 1

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Whatever is stored in the block reaches the disk together at its end, or not at all."""
        with self._lock, explained(self.path):
            database = self._connection = self._connection or connect(self.path)
            if self._in_transaction:
                yield database
                return
            self._in_transaction, version = True, self.version
            try:
                with database:
                    yield database
            except BaseException:
                if self.version != version:  # the caches hold rows that were rolled back
                    self._takes, self.version = {}, self.version + 1
                raise
            finally:
                self._in_transaction = False

    def _select(self, condition: str, *values: object) -> list[Entry]:
        entries = []
        with self.transaction() as database:
            rows = database.execute(f"SELECT key, id, label, use, note FROM takes WHERE {condition}", values).fetchall()
            for key, take_id, label, use, note in rows:
                if key not in self._takes or ((known := self._takes[key]) is not None and known.label != label):
                    self._takes[key] = read_take(database, key)
                    if self._takes[key] is None:
                        log.warning("Take %s in %s is damaged, and is left out.", take_id, self.path)
                if (take := self._takes[key]) is not None:
                    entries.append(Entry(key, take, use, str(note)))
        return entries

    def _same_motion(self, take: Take) -> list[Entry]:
        """The entries from the same origin whose object was in the same places at the same times."""
        condition = f"origin = ? AND object = ? AND ends_at > ? AND {_LISTED} ORDER BY ends_at LIMIT ?"
        nearby = self._select(condition, take.origin, take.object, float(take.times[0]), _MOST_OVERLAPPING)
        return [entry for entry in nearby if _coincide(entry.take, take)]

    def _remove(self, keys: Sequence[int]) -> None:
        with self.transaction() as database:
            database.executemany("UPDATE takes SET use = 'deleted' WHERE key = ?", [(key,) for key in keys])

    def _make_room(self, count: int) -> None:
        with self.transaction() as database:
            # The last key is at least the number of takes, and far quicker to find.
            queries = ("SELECT coalesce(max(key), 0) FROM takes", f"SELECT count(*) FROM takes WHERE {_LISTED}")
            if all(database.execute(query).fetchone()[0] + count > MOST_TAKES for query in queries):
                raise AptuiError(f"{self.path} can hold {MOST_TAKES:,} takes. Delete some, or use another project.")


def _coincide(stored: Take, take: Take) -> bool:
    shared = (take.times >= stored.times[0]) & (take.times <= stored.times[-1])
    if stored.dimensions != take.dimensions or shared.sum() < max(2, min(len(stored), len(take)) / 2):
        return False
    theirs = np.column_stack([np.interp(take.times[shared], stored.times, axis) for axis in stored.positions.T])
    extent = max(np.linalg.norm(np.ptp(each.positions, axis=0)) for each in (stored, take))
    return bool(np.quantile(np.linalg.norm(theirs - take.positions[shared], axis=1), 0.75) <= _SAME_PATH * extent)


def _holds(entry: Entry, take: Take, note: str) -> bool:
    """Whether an entry of the same motion leaves nothing for a take to add."""
    if note == INTERRUPTED:
        return entry.note != INTERRUPTED or entry.take.duration >= take.duration
    apart = np.abs(entry.take.times[[0, -1]] - take.times[[0, -1]]).max()
    return bool(entry.note != INTERRUPTED and apart <= _SAME_ENDS)


def _with_free_ids(database: sqlite3.Connection, takes: Iterable[Take]) -> Iterator[Take]:
    used = {name for (name,) in database.execute("SELECT id FROM takes WHERE use != 'deleted'")}
    copies = Counter[str]()
    for take in takes:
        name = take.id
        while name in used:
            copies[take.id] += 1
            name = f"{take.id}-{copies[take.id] + 1}"
        used.add(name)
        yield replace(take, id=name)
