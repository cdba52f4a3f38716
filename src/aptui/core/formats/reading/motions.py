"""From any supported file to motions: one for each take, object or point in it."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.formats.reading.cells import Cells, Texts, Wanted, read_cells
from aptui.core.formats.reading.headers import OWN_TAKES, OWN_TRACKS
from aptui.core.formats.reading.layout import EVERY_POINT, Layout, Point, chosen_names, listed
from aptui.core.formats.reading.table import NotATable, open_table
from aptui.core.formats.reading.trackers import find_layout
from aptui.core.motion import Take
from aptui.core.progress import Progress
from aptui.core.text import counted

log = logging.getLogger(__name__)

MOST_TAKES = 1_000_000
LOW_CONFIDENCE = 0.6
"""Samples below this are reported. It is DeepLabCut's own cut-off for drawing a point."""

CONFIDENCE = "confidence"
FRAME, SEEN = "\0frame", "\0seen"
"""Extras that carry a track's other columns through cleaning, under names that no file's column has."""

_TEXT_ROLES = ("label", "object", "status", "origin", "unit")
_CLOCK_UNITS = ((1e17, 1e-9, "nano"), (1e14, 1e-6, "micro"), (1e11, 1e-3, "milli"))


class NoTimes(AptuiError):
    """A table that counts frames, read with no frame rate."""


@dataclass(frozen=True)
class Reading:
    """The choices that settle what a file leaves open. `read_takes` explains them."""

    point: str | None = None
    fps: float | None = None
    min_confidence: float | None = None
    columns: str | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise AptuiError(f"The frame rate is {self.fps:g}. Give --fps a number above 0.")
        if self.min_confidence is not None and not math.isfinite(self.min_confidence):
            raise AptuiError("The least confidence is not a number. Give --min-confidence one such as 0.6.")


def read_motions(path: Path, reading: Reading, progress: Progress, *, as_tracks: bool) -> list[Take]:
    """A file's motions, not yet cleaned. For tracks they have the extra SEEN, and FRAME if the file counts frames."""
    table = open_table(path)
    layout = find_layout(table, reading.columns)
    points = _chosen_points(path, layout, reading.point)
    if "t" not in layout.roles and reading.fps is None:
        raise NoTimes(
            f"{path} has no times. Give its frame rate, as in --fps 30, "
            "or name its time column, as in --columns t=NAME."
        )
    cells = read_cells(table, _wanted(layout, list(points.values())), progress)
    if not len(next(iter(cells.numbers.values()))):
        raise NotATable(f"{path} has a header but no rows. Check that it was saved completely.")
    rows = _Rows(path, layout, cells, reading)
    return [take for name, point in points.items() for take in rows.takes(name, point, as_tracks)]


def _chosen_points(path: Path, layout: Layout, choice: str | None) -> dict[str, Point]:
    names = list(layout.points)
    if choice is not None and names != [""]:
        names = chosen_names(path, names, choice)
    elif len(names) > 1:
        raise AptuiError(
            f"{path} has {len(names)} points. Choose one with --point NAME, or every one with --point {EVERY_POINT}: "
            f"{listed(names)}."
        )
    return {name: layout.points[name] for name in names}


def _wanted(layout: Layout, points: Sequence[Point]) -> Wanted:
    numbers: set[int | None] = {layout.roles.get("t", layout.roles.get("frame")), *(layout.box or ())}
    numbers |= {column for point in points for column in (*point.axes, point.confidence)}
    required = frozenset(column for column in numbers if column is not None)
    texts = frozenset({*layout.ids, *(layout.roles[role] for role in _TEXT_ROLES if role in layout.roles)})
    # Beside times, a frame column is not needed, and in a robot's log it may name a coordinate frame.
    optional = {layout.roles.get("frame"), *(column for point in points for column in point.extras.values())}
    extras = frozenset(column for column in optional if column is not None) - required
    return Wanted(layout.first_line, layout.names, required, texts, extras, layout.roles.get("t"))


class _Rows:
    """A table's rows, grouped by take and object in the order in which each first appears."""

    def __init__(self, path: Path, layout: Layout, cells: Cells, reading: Reading) -> None:
        self.path, self.layout, self.cells, self.reading = path, layout, cells, reading
        self.ids = [cells.texts[column] for column in layout.ids]
        self.texts = {role: cells.texts[layout.roles[role]] for role in _TEXT_ROLES if role in layout.roles}
        self.frames = self._frames()
        self.times = self._times()
        self.order, self.starts = self._groups()

    def takes(self, name: str, point: Point, as_tracks: bool) -> Iterator[Take]:
        numbers = self.cells.numbers
        positions = self._positions(point)
        extras = {text: numbers[column] for text, column in point.extras.items() if column in numbers}
        if point.confidence is not None:
            extras[CONFIDENCE] = numbers[point.confidence]
        keep = self._confident(name, positions, extras.get(CONFIDENCE))
        if as_tracks:
            extras |= self._track_columns()
        extras = {text: column[self.order] for text, column in extras.items()}
        # A column that is empty throughout a take belongs to other takes in the file.
        filled = {text: np.logical_or.reduceat(~np.isnan(column), self.starts) for text, column in extras.items()}
        times, positions = self.times[self.order], positions[self.order]
        ids = self._ids(name)
        objects = [""] * len(ids) if self.layout.identities else self._each("object")
        labels, origins, units = self._each("label"), self._each("origin"), self._each("unit")
        own = self.layout.format in (OWN_TAKES, OWN_TRACKS) or bool(self.ids)
        bounds = [*self.starts.tolist(), len(times)]
        backwards = np.setdiff1d(np.flatnonzero(~(times[1:] >= times[:-1])) + 1, self.starts)
        unsorted = set(np.unique(np.searchsorted(self.starts, backwards) - 1).tolist())
        for n, take_id in enumerate(ids):
            rows = slice(bounds[n], bounds[n + 1])
            take = Take(
                take_id,
                times[rows],
                positions[rows],
                labels[n],
                "/".join(filter(None, (objects[n], name))),
                origins[n] or ("" if own else self.path.name),
                units[n] or point.unit,
                {text: column[rows] for text, column in extras.items() if filled[text][n]},
            )
            if n in unsorted:
                self._check_is_one(take)
            yield take if keep is None else take.select(keep[rows])

    def _frames(self) -> Floats | None:
        """The frame column, counted from 0."""
        if self.layout.roles.get("frame") not in self.cells.numbers:
            return None
        frames = self.cells.numbers[self.layout.roles["frame"]]
        return frames - (self.layout.first_frame if not (frames < self.layout.first_frame).any() else 0)

    def _times(self) -> Floats:
        fps = self.reading.fps
        if "t" not in self.layout.roles:
            assert fps is not None
            if self.frames is None:
                self.frames = self._row_numbers()
            return self.frames / fps
        if fps is not None:
            log.info("%s has its own times, so the frame rate given is not used for it.", self.path)
        times = self.cells.numbers[self.layout.roles["t"]]
        unit = self.layout.time_unit or self._clock_unit(times)
        return times if unit == 1 else times / round(1 / unit) if unit < 1 else times * unit

    def _clock_unit(self, times: Floats) -> float:
        """A clock that has counted since 1970 shows its unit by its size."""
        earliest = np.fmin.reduce(times)
        for least, unit, prefix in _CLOCK_UNITS:
            if least <= earliest < math.inf:
                log.info("%s: the times are read as %sseconds since 1970.", self.path, prefix)
                return unit
        return 1

    def _row_numbers(self) -> Floats:
        """Each row's number among the rows of its take."""
        keys = self._keys()
        order = np.argsort(keys, kind="stable")
        numbers = np.empty(len(keys))
        numbers[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        return numbers

    def _keys(self) -> Ints:
        """A number for each row that is equal within a take and object."""
        keys = np.zeros(len(next(iter(self.cells.numbers.values()))), np.int64)
        for n, column in enumerate([*self.ids, *filter(None, [self.texts.get("object")])]):
            if n > 1:  # Keeps the product small.
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * len(column.values) + column.codes
        return keys

    def _groups(self) -> tuple[Ints | slice, Ints]:
        """The rows to use, take by take, and where each take starts among them."""
        used = self._used_rows()
        keys = self._keys() if used.all() else self._keys()[used]
        if not len(keys):
            raise AptuiError(f"{self.path} has no positions in its rows. Check that it was saved completely.")
        starts = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1])
        distinct, first_run, take_of_run = np.unique(keys[starts], return_index=True, return_inverse=True)
        if len(distinct) > MOST_TAKES:
            raise AptuiError(f"{self.path} has over {MOST_TAKES:,} takes, which is the limit. Split it into parts.")
        if len(distinct) == len(starts):
            return slice(None) if used.all() else np.flatnonzero(used), starts
        rank = np.repeat(first_run[take_of_run], np.diff(starts, append=len(keys)))
        order = np.argsort(rank, kind="stable")
        return np.flatnonzero(used)[order], np.searchsorted(rank[order], np.sort(first_run))

    def _used_rows(self) -> Bools:
        """All but the empty rows, and those of objects that were not asked for."""
        used = np.ones(len(self.times), bool)
        if "t" in self.layout.roles or "frame" in self.layout.roles or self.ids:
            used[:] = False
            for numbers in self.cells.numbers.values():
                used |= ~np.isnan(numbers)
            for texts in self.ids:
                used |= texts.codes > 0
        for column in self.ids[:1]:
            if len(column.values) > 1 and (nameless := int((used & (column.codes == 0)).sum())):
                raise AptuiError(
                    f"{self.path} has {counted(nameless, 'row')} with no {self.layout.names[self.layout.ids[0]]}. "
                    "Fill it in on every row."
                )
        objects, choice = self.texts.get("object"), self.reading.point
        if objects and len(objects.values) > 1 and choice is not None and "" in self.layout.points:
            names = set(chosen_names(self.path, objects.values[1:], choice))
            used &= np.array([value in names for value in objects.values])[objects.codes]
        return used

    def _each(self, role: str) -> list[str]:
        """The text of each take in a column. It need be written on only one of the take's rows."""
        if role not in self.texts:
            return [""] * len(self.starts)
        column = self.texts[role]
        codes = column.codes[self.order]
        highest = np.maximum.reduceat(codes, self.starts)
        # Unsigned, the empty text wraps round to the top, and so is never the least.
        lowest = np.minimum.reduceat(codes.view(np.uint32) - np.uint32(1), self.starts) + np.uint32(1)
        if role != "origin" and (mixed := np.flatnonzero(lowest != highest)).size:
            n, name = mixed[0], self.layout.names[self.layout.roles[role]]
            id_names = "+".join([*(self.layout.names[column] for column in self.layout.ids), name])
            raise AptuiError(
                f"{self.path}: take {self._ids('')[n]} has the {role}s {column.values[lowest[n]]!r} and "
                f"{column.values[highest[n]]!r}. Correct one, or make them separate takes with --columns id={id_names}."
            )
        return [column.values[code] for code in highest.tolist()]

    def _first(self, column: Texts) -> list[str]:
        return [column.values[code] for code in column.codes[self.order][self.starts].tolist()]

    def _ids(self, point: str) -> list[str]:
        """The file's own ids, or else its name, followed by the object's if it has several."""
        if any(len(column.values) > 1 for column in self.ids):
            return [":".join(parts) for parts in zip(*map(self._first, self.ids), strict=True)]
        objects = self._first(self.texts["object"]) if "object" in self.texts else [""]
        if len(objects) > 1 or len(self.layout.points) > 1:
            return [":".join(filter(None, (self.path.stem, name, point))) for name in objects]
        return [self.path.stem]

    def _positions(self, point: Point) -> Floats:
        columns = [self.cells.numbers[column] for column in point.axes]
        if len(columns) == 3 and np.isnan(columns[2]).all() and not np.isnan(columns[0]).all():
            del columns[2]
        if self.layout.box:
            columns = [edge + self.cells.numbers[size] / 2 for edge, size in zip(columns, self.layout.box, strict=True)]
        return np.column_stack(columns)

    def _confident(self, name: str, positions: Floats, confidence: Floats | None) -> Bools | None:
        """Report low confidence. Returns the rows to keep, in order, if some are to be dropped."""
        least, where = self.reading.min_confidence, f"{self.path}{', ' * bool(name)}{name}"
        if confidence is None:
            if least is not None:
                log.warning("%s has no confidence column, so no sample is dropped.", where)
            return None
        present = np.isfinite(positions[self.order]).all(axis=1)
        low = present & (confidence[self.order] < (LOW_CONFIDENCE if least is None else least))
        share = f"{int(low.sum()):,} of {counted(int(present.sum()), 'sample')}"
        if least is not None:
            log.info("%s: dropped %s, with a confidence below %g.", where, share, least)
            return ~low
        if low.any():
            log.warning(
                "%s: kept %s with a confidence below %g. --min-confidence drops them.", where, share, LOW_CONFIDENCE
            )
        return None

    def _track_columns(self) -> dict[str, Floats]:
        seen = np.ones(len(self.times))
        if status := self.texts.get("status"):
            seen = np.array([float(value.lower() != "filled") for value in status.values])[status.codes]
        return {SEEN: seen} | ({} if self.frames is None else {FRAME: self.frames})

    def _check_is_one(self, take: Take) -> None:
        """Refuse a take whose clock starts again, since merging what are really several would destroy them all."""
        timed = take.times[np.isfinite(take.times)]
        if len(np.unique(timed)) >= 0.75 * len(timed) or (timed[1:] >= timed[:-1]).all():
            return
        samples = np.column_stack([take.times, take.positions])
        if len(np.unique(samples[np.isfinite(take.times)], axis=0)) > 1.25 * len(np.unique(timed)):
            raise AptuiError(
                f"{self.path}: the times of take {take.id} start again, so it holds several motions. Name the columns "
                f"that tell them apart, as in --columns id=NAME or id=NAME+NAME, from: {listed(self.layout.names)}."
            )
