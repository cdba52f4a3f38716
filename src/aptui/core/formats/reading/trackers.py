"""The layouts of other trackers' files. Each function returns None for a table that is not of its kind."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from aptui.core.errors import AptuiError
from aptui.core.formats.csv_writing import unguarded
from aptui.core.formats.reading.headers import length_unit, named_columns
from aptui.core.formats.reading.layout import Layout, Point
from aptui.core.formats.reading.numerals import looks_numeric, parse_number
from aptui.core.formats.reading.table import Table

_MOTIVE_KINDS = frozenset({"Rigid Body", "Rigid Body Marker", "Marker", "Bone", "Bone Marker"})
_FEWEST_BARE_COLUMNS = 8
_QUATERNION = ("qx", "qy", "qz", "qw")


def find_layout(table: Table, columns: str | None) -> Layout:
    """What a table's columns mean, judged by its content and never by its file name.

    `columns` applies to tables with one header row or none. The other kinds say what each column is.
    """
    kinds = (_deeplabcut, _trc, _motive) if columns else (_deeplabcut, _trc, _motive, _tracker, _tum, _mot)
    layout = next(filter(None, (kind(table) for kind in kinds)), None) or named_columns(table, columns)
    if not layout.points:
        raise AptuiError(f"{table.path} is a {layout.format} file with no positions. Export it with its points.")
    return layout


def _row_starting(table: Table, first: str, second: str = "") -> int | None:
    """The index in the head of the first row whose cells start with these texts, in any case."""
    for index, row in enumerate(table.head):
        if row.cells[0].lower().startswith(first) and row.cell(1).lower().startswith(second):
            return index
    return None


def _point(columns: dict[str, int], confidence: str = "", unit: str = "") -> Point | None:
    """A point from its columns by name: x, y, perhaps z, perhaps a confidence, and extras."""
    if not {"x", "y"} <= columns.keys():
        return None
    extras = {name: column for name, column in columns.items() if name and name not in ("x", "y", "z", confidence)}
    axes = tuple(columns[axis] for axis in "xyz" if axis in columns)
    return Point(axes, columns.get(confidence) if confidence else None, extras, unit)


def _deeplabcut(table: Table) -> Layout | None:
    """Header rows for the scorer, the individuals (if there are several), the body parts and the coordinates."""
    at = _row_starting(table, "coords")
    if not at or table.head[at - 1].cell(0).lower() != "bodyparts":
        return None
    owners = [row for row in table.head[:at] if row.cell(0).lower() in ("individuals", "bodyparts")]
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    names = ["frame"]
    for column, coordinate in enumerate(table.head[at].cells[1:], 1):
        name = "/".join(row.cell(column) for row in owners)
        groups[name][coordinate.lower()] = column
        names.append(f"{name} {coordinate}")
    points = {name: _point(group, "likelihood", "" if "z" in group else "px") for name, group in groups.items()}
    return Layout("DeepLabCut", table.head[at].line + 1, names, {k: v for k, v in points.items() if v}, {"frame": 0})


def _trc(table: Table) -> Layout | None:
    """Settings by name, then the markers' names, then X1 Y1 Z1 and so on."""
    at, settings = _row_starting(table, "frame#", "time"), _row_starting(table, "datarate")
    if at is None or settings is None or not settings < at < len(table.head) - 1:
        return None
    values = dict(zip(map(str.lower, table.head[settings].cells), table.head[settings + 1].cells, strict=False))
    unit = length_unit(unguarded(values.get("units", "")))
    markers = _distinct([unguarded(cell) for cell in table.head[at].cells[2:] if cell])
    points = {name: Point((2 + 3 * n, 3 + 3 * n, 4 + 3 * n), unit=unit) for n, name in enumerate(markers)}
    names = ["Frame#", "Time", *(f"{name} {axis}" for name in markers for axis in "XYZ")]
    axes = next((row for row in table.head[at + 1 :] if row.cell(2).lower().startswith("x")), None)
    if axes is None or not axes.cell(3).lower().startswith("y"):
        raise AptuiError(f"{table.path} is a TRC file without its row of X1, Y1, Z1. Export it again.")
    names += axes.cells[len(names) :]
    return Layout("TRC", axes.line + 1, names, points, {"frame": 0, "t": 1}, first_frame=1)


def _motive(table: Table) -> Layout | None:
    """A row of settings, then header rows for each column's type, name, id, quantity and axis."""
    top, at = _row_starting(table, "format version"), _row_starting(table, "frame", "time")
    first = next((n for n, row in enumerate(table.head) if _MOTIVE_KINDS.intersection(row.cells)), None)
    if top is None or at is None or first is None or not top < first <= at - 3:
        return None
    settings = table.head[top].cells
    unit = length_unit(dict(zip(map(str.lower, settings[::2]), settings[1::2], strict=False)).get("length units", ""))
    kinds, owners, quantities, axes = (table.head[n] for n in (first, first + 1, at - 1, at))
    groups: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    names = axes.cells[:2]
    for column in range(2, max(len(axes.cells), len(owners.cells))):
        quantity, axis = quantities.cell(column).lower(), axes.cell(column).lower()
        name = axis if quantity == "position" else "_".join(f"{quantity} {axis}".split())
        groups[owners.cell(column), kinds.cell(column)].setdefault(name, column)
        names.append(f"{owners.cell(column)} {name}")
    # A marker of a rigid body appears twice under one name: as measured, and as fitted to the body.
    points = {
        f"{owner} ({kind})" if kind != "Marker" and (owner, "Marker") in groups else owner: point
        for (owner, kind), group in groups.items()
        if (point := _point(group, "marker_quality", unit))
    }
    return Layout("Motive", axes.line + 1, names, points, {"frame": 0, "t": 1})


def _tracker(table: Table) -> Layout | None:
    """The names of the point masses, directly above t and each mass's x, y and other columns."""
    at = next((n for n, row in enumerate(table.head) if [c.lower() for c in row.cells[:3]] == ["t", "x", "y"]), None)
    if not at or table.head[at - 1].line + 1 != table.head[at].line or table.head[at - 1].cell(0).startswith("#"):
        return None
    masses, header = [cell for cell in table.head[at - 1].cells if cell], table.head[at]
    starts = [column for column, cell in enumerate(header.cells) if cell.lower() == "x"]
    if len(masses) != len(starts):
        return None
    if len(masses) == 1:
        layout = named_columns(table, None)
        named = {masses[0]: layout.points[""]}
        return None if layout.ids or "object" in layout.roles else replace(layout, format="Tracker", points=named)
    points = {
        mass: _point({header.cells[n].lower(): n for n in range(start, end) if header.cells[n].lower() != "t"})
        for mass, start, end in zip(_distinct(masses), starts, [*starts[1:], len(header.cells)], strict=True)
    }
    return Layout("Tracker", header.line + 1, header.cells, {k: v for k, v in points.items() if v}, {"t": 0})


def _tum(table: Table) -> Layout | None:
    """No header: a time, a position in metres, and a unit quaternion."""
    rows = _bare_rows(table)
    if not rows or not _mostly(
        [len(row) == 8 and math.isclose(math.hypot(*row[4:]), 1, abs_tol=0.02) for _, row in rows]
    ):
        return None
    point = Point((1, 2, 3), extras={name: 4 + n for n, name in enumerate(_QUATERNION)}, unit="m")
    return Layout("TUM", rows[0][0], ["timestamp", "tx", "ty", "tz", *_QUATERNION], {"": point}, {"t": 0})


def _mot(table: Table) -> Layout | None:
    """No header: a frame from 1, a track's number, a box and a confidence, then a class or a place in the world."""

    def is_box(row: list[float]) -> bool:
        return len(row) in (9, 10) and row[0].is_integer() and row[1].is_integer() and row[4] > 0 and row[5] > 0

    rows = _bare_rows(table)
    if not rows or not _mostly([is_box(row) for _, row in rows]):
        return None
    if all(row[1:2] == [-1] for _, row in rows):
        raise AptuiError(f"{table.path} holds MOT detections with no identities. Give a tracker's output instead.")
    names = ["frame", "id", "left", "top", "width", "height", "confidence", "", "", ""]
    confidence = None if all(row[6:7] == [-1] for _, row in rows) else 6
    point = Point((2, 3), confidence, {"width": 4, "height": 5}, "px")
    roles = {"frame": 0, "object": 1}
    return Layout("MOT", rows[0][0], names, {"": point}, roles, first_frame=1, box=(4, 5), identities=True)


def _bare_rows(table: Table) -> list[tuple[int, list[float]]]:
    """The line and values of each row of numbers in the head, or nothing if a header stands above them."""
    rows = []
    for row in (row for row in table.head if len(row.cells) >= _FEWEST_BARE_COLUMNS):
        cells = row.cells[: max(column for column, cell in enumerate(row.cells) if cell) + 1]
        if cells[0].startswith("#"):
            continue
        if _mostly(list(map(looks_numeric, cells))):
            rows.append((row.line, list(map(_value, cells))))
        elif not rows and len(cells) >= _FEWEST_BARE_COLUMNS:
            return []
    return rows


def _value(cell: str) -> float:
    try:
        return parse_number(cell, "," if "," in cell else ".")
    except ValueError:
        return math.nan  # It is reported when the rows are read.


def _mostly(facts: Sequence[bool]) -> bool:
    return 2 * sum(facts) > len(facts)


def _distinct(names: Sequence[str]) -> list[str]:
    """Names with a number after each repeat."""
    seen: dict[str, int] = defaultdict(int)
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
