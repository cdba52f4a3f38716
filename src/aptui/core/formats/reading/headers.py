"""The layout of a table with one row of column names: ours, Anipose's, DLTdv's, SLEAP's, or anyone's."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from aptui.core.errors import AptuiError
from aptui.core.formats.csv_writing import unguarded
from aptui.core.formats.reading.layout import Layout, Point, listed
from aptui.core.formats.reading.numerals import looks_numeric
from aptui.core.formats.reading.table import NotATable, Row, Table

OWN_TAKES, OWN_TRACKS, PLAIN = "aptui takes", "aptui tracks", "table"

SYNONYMS = {
    "id": "take takeid trial trialid track trackid trajectory trajectoryid traj trajid particle sequence demo",
    "label": "action class gesture activity category",
    "object": "marker bodypart keypoint",
    "t": "time times timestamp timestamps seconds secs sec datetime elapsed elapsedtime",
    "frame": "frames fnum frameidx frameid frameindex frameno framenum framenumber",
    "x": "tx px posx xpos positionx xposition xcoord easting",
    "y": "ty py posy ypos positiony yposition ycoord northing",
    "z": "tz pz posz zpos positionz zposition zcoord",
    "confidence": "likelihood score conf",
    "status": "",
    "origin": "",
    "unit": "units",
}
"""Each role, and the other names that a column with that role goes by, in lower case and without punctuation."""

_SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "millis": 1e-3, "milliseconds": 1e-3}
_SECONDS |= {"us": 1e-6, "\u03bcs": 1e-6, "usec": 1e-6, "ns": 1e-9, "nsec": 1e-9, "min": 60, "minutes": 60, "h": 3600}
_LENGTHS = {"meter": "m", "metre": "m", "centimeter": "cm", "centimetre": "cm", "millimeter": "mm", "millimetre": "mm"}
_LENGTHS |= {"pixel": "px", "unknown": ""}
_UNIT = re.compile(rf"(.+?)(?:[(\[]([^()\[\]]*)[)\]]|[_ /]({'|'.join(_SECONDS)}|m|cm|mm|px))", re.IGNORECASE)
_AXIS_LAST = re.compile(r"(?P<point>.+?)(?:[_ .:-]+|(?<=\d)|(?<=[a-z])(?=[XYZ]))(?P<axis>[xyzXYZ])")
_AXIS_FIRST = re.compile(r"(?P<axis>[xyzXYZ])(?:[_ .:-]+|(?=\d))(?P<point>.+)")
_ANIPOSE_FRAME = re.compile(r"M_\d\d|center_\d")


@dataclass(frozen=True)
class _Name:
    """A column's name as written, without its unit, and reduced for comparison."""

    text: str
    stem: str
    unit: str

    @property
    def key(self) -> str:
        return re.sub(r"[\W_]", "", self.stem).casefold()


def length_unit(text: str) -> str:
    """For example "mm" for "Millimeters", and nothing for "unknown"."""
    lower = text.strip().lower()
    return lower if lower in _LENGTHS.values() else _LENGTHS.get(lower.removesuffix("s"), text.strip())


def named_columns(table: Table, columns: str | None) -> Layout:
    """Find the header and give each column its role. `columns` overrides it, as in "t=Zeit,x=3,id=subject+trial"."""
    assigned = _parse_assignments(columns)
    mentioned = {name.casefold() for names in assigned.values() for name in names if not name.isdecimal()}
    for row, below in zip(table.head, [*table.head[1:], None], strict=True):
        names = _names(row, table.separator)
        if mentioned & {name.text.casefold() for name in names} or _has_positions(names):
            if below and _is_units(below):
                units = [below.cell(n).strip("()[]") for n in range(len(names))]
                names = [replace(name, unit=name.unit or unit) for name, unit in zip(names, units, strict=True)]
                row = below
            return _layout(table, row.line + 1, names, assigned)

    data = next((n for n, row in enumerate(table.head) if sum(map(looks_numeric, row.cells)) >= 2), None)
    if data is None:
        raise NotATable(f"{table.path} holds no table of positions. It needs columns named t, x and y, at least.")
    width = max(len(row.cells) for row in table.head[data:])
    names = _names(table.head[data - 1], table.separator) if data else []
    if len(names) < width - 1 or len(names) < 2:
        names = [_Name(f"column {n + 1}", "", "") for n in range(width)]
    return _layout(table, table.head[data].line, names, assigned)


def _names(row: Row, separator: str) -> list[_Name]:
    cells = list(row.cells)
    if cells[0][:1] in ("#", "%"):
        cells[0] = cells[0].lstrip("#% ")
        if separator == " " and not cells[0]:
            del cells[0]
    if separator == " ":
        cells = re.split(r" (?![(\[])", " ".join(cells).strip())
    names = []
    for text in map(unguarded, cells):
        found = _UNIT.fullmatch(unicodedata.normalize("NFKC", text))
        names.append(_Name(text, found[1].strip(), found[2] or found[3] or "") if found else _Name(text, text, ""))
    return names


def _is_units(row: Row) -> bool:
    units = {length_unit(cell.strip("()[]")) for cell in row.cells} - {""}
    return not any(map(looks_numeric, row.cells)) and bool(units & {*_LENGTHS.values(), *_SECONDS})


def _candidates(names: Sequence[_Name], role: str) -> list[int]:
    """The columns that are best named for a role."""
    return (
        [n for n, name in enumerate(names) if name.text == role]
        or [n for n, name in enumerate(names) if name.key == role]
        or [n for n, name in enumerate(names) if name.key in SYNONYMS[role].split()]
    )


def _named_axes(names: Sequence[_Name]) -> dict[str, tuple[int, ...]]:
    """The axes of each point in columns such as nose_x, nose_y or x1, y1."""
    points: dict[str, dict[str, int]] = {}
    for column, name in enumerate(names):
        if found := _AXIS_LAST.fullmatch(name.stem) or _AXIS_FIRST.fullmatch(name.stem):
            points.setdefault(found["point"], {}).setdefault(found["axis"].lower(), column)
    return {
        point: tuple(axes[axis] for axis in "xyz" if axis in axes)
        for point, axes in points.items()
        if {"x", "y"} <= axes.keys()
    }


def _has_positions(names: Sequence[_Name]) -> bool:
    return bool((_candidates(names, "x") and _candidates(names, "y")) or _named_axes(names))


def _parse_assignments(columns: str | None) -> dict[str, list[str]]:
    assigned = {}
    for part in filter(str.strip, (columns or "").split(",")):
        role, equals, names = part.partition("=")
        role = {"time": "t"}.get(role.strip().lower(), role.strip().lower())
        if not equals or role not in SYNONYMS:
            raise AptuiError(f"--columns has {part!r}. Write ROLE=COLUMN, with a role from: {listed([*SYNONYMS])}.")
        assigned[role] = [name.strip() for name in (names.split("+") if role == "id" else [names]) if name.strip()]
    return assigned


def _find(path: Path, names: Sequence[_Name], wanted: str) -> int:
    for spellings in ([name.text for name in names], [name.stem for name in names]):
        found = [n for n, spelling in enumerate(spellings) if spelling.casefold() == wanted.casefold()]
        if len(found) == 1:
            return found[0]
    if wanted.isdecimal() and len(wanted) < 6 and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise AptuiError(f"{path} has no single column {wanted!r}. Give a name or a number from: {_numbered(names)}.")


def _numbered(names: Sequence[_Name], columns: Sequence[int] | None = None) -> str:
    columns = columns or range(len(names))
    return listed([f"{names[n].text} ({n + 1})" if names[n].stem else str(n + 1) for n in columns])


def _format(names: Sequence[_Name]) -> str:
    texts = [name.text for name in names]
    if texts[:5] == ["id", "label", "t", "x", "y"]:
        return OWN_TAKES
    if texts[:5] == ["object", "frame", "t", "x", "y"]:
        return OWN_TRACKS
    if "fnum" in texts:
        return "Anipose"
    return "DLTdv" if re.fullmatch(r"pt1_(cam1_)?X", texts[0]) else PLAIN


def _roles(path: Path, names: Sequence[_Name], assigned: dict[str, list[str]], kind: str) -> dict[str, list[int]]:
    roles = {role: [_find(path, names, name) for name in wanted] for role, wanted in assigned.items()}
    taken = {column for role, columns in roles.items() if role != "id" for column in columns}
    for role in (role for role in SYNONYMS if role not in roles):
        found = [n for n in _candidates(names, role) if n not in taken]
        if kind in (OWN_TAKES, OWN_TRACKS):  # Any other name is an extra column, which must come back as it went.
            foreign = ("frame", "status") if kind == OWN_TAKES else ("id", "label")
            found = [n for n in found if names[n].text == role and role not in foreign] or found * (role == "z")
        if len(found) > 1:
            raise AptuiError(
                f"{path} has several columns that could be {role}: {_numbered(names, found)}. "
                f"Choose one, as in --columns {role}={found[0] + 1}."
            )
        roles[role] = found
    return roles


def _layout(table: Table, first_line: int, names: Sequence[_Name], assigned: dict[str, list[str]]) -> Layout:
    path, kind = table.path, _format(names)
    roles = _roles(path, names, assigned, kind)
    bare = (*roles["x"], *roles["y"], *roles["z"]) if roles["x"] and roles["y"] else ()
    axes = {"": bare} if bare else _named_axes(names)
    if not axes:
        raise AptuiError(
            f"{path} has no columns named x and y. Its columns are {_numbered(names)}. "
            "Say which is which, as in --columns t=1,x=2,y=3."
        )
    used = {column for columns in (*roles.values(), *axes.values()) for column in columns}
    others = {
        name.text: column
        for column, name in enumerate(names)
        if name.stem and column not in used and not (kind == "Anipose" and _ANIPOSE_FRAME.fullmatch(name.text))
    }
    single = {role: columns[0] for role, columns in roles.items() if columns and role not in ("id", "x", "y", "z")}
    points = _points(path, names, axes, others, single.pop("confidence", None))
    time_unit = _SECONDS.get(names[single["t"]].unit.casefold()) if "t" in single else None
    return Layout(kind, first_line, [name.text for name in names], points, single, tuple(roles["id"]), time_unit)


def _points(
    path: Path, names: Sequence[_Name], axes: dict[str, tuple[int, ...]], others: dict[str, int], confidence: int | None
) -> dict[str, Point]:
    """Each point with the columns named after it, such as nose_error, and those named after no point."""
    own: dict[str, dict[str, int]] = {point: {} for point in axes}
    shared = {}
    for text, column in others.items():
        found = re.fullmatch(r"(.+)[_ .:-](.+)", text)
        if found and found[1] in own:
            own[found[1]][found[2]] = column
        else:
            shared[text] = column
    points = {}
    for name, columns in axes.items():
        units = sorted({length_unit(names[column].unit) for column in columns} - {""})
        if len(units) > 1:
            raise AptuiError(f"{path} has axes in different units: {listed(units)}. Convert them to one.")
        point = Point(columns, confidence, shared | own[name], "".join(units))
        for text, column in own[name].items():
            if text.lower() in ("confidence", *SYNONYMS["confidence"].split()):
                point = replace(point, confidence=column, extras={k: v for k, v in point.extras.items() if k != text})
        points[name] = point
    return points
