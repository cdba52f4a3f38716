"""What the columns of a table mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aptui.core.errors import AptuiError

EVERY_POINT = "all"
_NAMES_LISTED = 60


@dataclass(frozen=True)
class Point:
    """The columns of one tracked point: two or three axes, the tracker's confidence, and others by name."""

    axes: tuple[int, ...]
    confidence: int | None = None
    extras: Mapping[str, int] = field(default_factory=dict)
    unit: str = ""


@dataclass(frozen=True)
class Layout:
    """Where a table's data starts, and what each column holds. Columns are counted from 0.

    `points` is by name; a table with bare x and y columns has one point, whose name is empty. `roles` may have the keys
    label, object, t, frame, status, origin and unit. `ids` are the columns that together tell the takes apart.
    With `box`, the axes are a box's top left corner, and these two columns its width and height.
    With `identities`, the object column numbers passers-by of one kind, so it parts takes but names no object.
    """

    format: str
    first_line: int
    names: Sequence[str]
    points: Mapping[str, Point]
    roles: Mapping[str, int] = field(default_factory=dict)
    ids: tuple[int, ...] = ()
    time_unit: float | None = None
    first_frame: int = 0
    box: tuple[int, int] | None = None
    identities: bool = False


def listed(names: Sequence[str]) -> str:
    """Names for a message, with a count in place of the end of a very long list."""
    rest = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def chosen_names(path: Path, names: Sequence[str], choice: str) -> list[str]:
    """The names that `--point` picks: one, several with commas between, or "all".

    Case matters only where it tells two names apart, and "nose" picks both "mouse1/nose" and "mouse2/nose".
    """

    def matching(wanted: str) -> list[str]:
        if wanted in names:
            return [wanted]
        return [name for name in names if wanted.casefold() in (name.casefold(), name.casefold().rpartition("/")[2])]

    if whole := matching(choice.strip()):
        return whole
    if choice == EVERY_POINT:
        return list(names)
    picked = []
    for wanted in map(str.strip, choice.split(",")):
        if not (found := matching(wanted)):
            raise AptuiError(f"{path} has no point {wanted!r}. Choose with --point from: {listed(names)}.")
        picked += found
    return list(dict.fromkeys(picked))
