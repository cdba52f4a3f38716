"""Scenarios: the pieces of path on a table, and the routes along them that are legal or not."""

from functools import cached_property
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from aptui.core.arrays import Floats
from aptui.core.documents import first_fault, parse_toml
from aptui.core.errors import AptuiError
from aptui.core.files import LARGEST_SETTINGS, AnyPath, read_text

FORMAT = 1
PARTS = ("train", "legal", "unseen", "illegal")
RIGHT_VERDICTS = {"train": "known", "legal": "known", "unseen": "new", "illegal": "invalid"}
DISK = "disk"
"""The name of the object that is moved."""
BACKWARDS = "~"
"""Before a piece's name in a route: the piece is followed from its end to its start."""
REACH = 0.3
"""Metres from the table's centre, along x and y, within which both cameras see the object."""
WIDEST_JOINT = 0.002
"""Metres between one piece's end and the next one's start: room for rounded coordinates."""

_BUILT_IN = files("aptui.sim") / "builtin"

_Metres = Annotated[float, Field(ge=-1, le=1)]
Point = Annotated[tuple[_Metres, ...], Field(min_length=2, max_length=3)]
_Degrees = Annotated[float, Field(ge=-720, le=720)]
_Repeats = Annotated[int, Field(ge=1, le=1000)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Arc(_Table):
    """Part of a circle on the table. Angles are anticlockwise from the x axis."""

    radius: Annotated[float, Field(gt=0, le=1)]
    degrees: tuple[_Degrees, _Degrees]
    centre: tuple[_Metres, _Metres] = (0.0, 0.0)


class Pause(_Table):
    """A stop at the piece's point number `at`, counted from 0. Extra columns rise from 0 to `extras` during it."""

    at: Annotated[int, Field(ge=0)]
    seconds: Annotated[float, Field(gt=0, le=60)]
    extras: dict[str, float] = {}


class Piece(_Table):
    """A stretch of path, and so a true primitive: straight lines through `points`, or an `arc`."""

    points: tuple[Point, ...] = ()
    arc: Arc | None = None
    pause: Pause | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_points(cls, value: Any) -> Any:
        return {"points": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.points) == bool(self.arc):
            raise ValueError("give either points or an arc")
        if not np.ptp(self.path, axis=0).any():
            raise ValueError("give at least two different points")
        if self.pause and self.pause.at >= len(self.path):
            raise ValueError(f"the pause must be at a point from 0 to {len(self.path) - 1}")
        return self

    @property
    def path(self) -> Floats:
        """The corners, shape (n, 3), in metres."""
        if self.arc is None:
            return np.array([(*point, 0.0)[:3] for point in self.points])
        first, last = self.arc.degrees
        angles = np.radians(np.linspace(first, last, 2 + int(abs(last - first) / 3)))
        (x, y), radius = self.arc.centre, self.arc.radius
        return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles), 0 * angles])


class Scenario(_Table):
    """What is done on the table. Lengths are in metres from its centre, with z up.

    A route is the names of its pieces, with spaces between them. `legal` routes serve the parts "train" and
    "legal", and define the grammar. With `scatter`, each take is shifted by up to that distance along x and y,
    in whole squares on a chessboard, and the `props` (other objects, standing still) are shifted with it.
    """

    name: str
    description: str = ""
    space: Literal["world", "object", "shape"] = "world"
    relative_to: str = ""
    surface: Literal["plain", "streets", "chessboard"] = "plain"
    square: Annotated[float, Field(ge=0.02, le=REACH)] = 0.075
    scatter: Annotated[float, Field(ge=0, le=2 * REACH)] = 0.0
    repeats: _Repeats = 3
    props: Annotated[dict[str, Point], Field(max_length=3)] = {}
    pieces: dict[str, Piece]
    legal: Annotated[dict[str, str], Field(min_length=1)]
    unseen: dict[str, str] = {}
    illegal: dict[str, str] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if DISK in self.props or "" in self.props:
            raise ValueError(f"each prop needs a name other than {DISK!r}")
        if self.relative_to and self.relative_to not in self.props:
            raise ValueError(f"relative_to names {self.relative_to!r}, which is not among the props")
        for part in PARTS[1:]:
            for label, route in self.routes(part).items():
                self._check_route(label, route)
                if (self.first_illegal(route) is None) == (part == "illegal"):
                    verdict = "allow" if part == "illegal" else "do not allow"
                    raise ValueError(f"the legal routes {verdict} the {part} route {label!r}")
        return self

    def _check_route(self, label: str, route: tuple[str, ...]) -> None:
        if not route:
            raise ValueError(f"the route {label!r} has no pieces")
        for step in route:
            if step.removeprefix(BACKWARDS) not in self.pieces:
                raise ValueError(f"the route {label!r} uses {step!r}, which is not among the pieces")
        for before, after in pairwise(route):
            if np.linalg.norm(self.path(before)[-1] - self.path(after)[0]) > WIDEST_JOINT:
                raise ValueError(f"in the route {label!r}, {after!r} does not start where {before!r} ends")

    def routes(self, part: str) -> dict[str, tuple[str, ...]]:
        """The pieces of each route of a part, by label."""
        if part not in PARTS:
            raise AptuiError(f"There is no part {part!r}. Choose from {', '.join(PARTS)}.")
        routes = {"unseen": self.unseen, "illegal": self.illegal}.get(part, self.legal)
        return {label: tuple(route.split()) for label, route in routes.items()}

    def count(self, part: str) -> int:
        """How many takes a part has: one mover trains, and two others repeat as much to test."""
        return len(self.routes(part)) * {"train": self.repeats, "legal": 2 * self.repeats}.get(part, 1)

    def path(self, step: str) -> Floats:
        """The corners of one step of a route, shape (n, 3), in the order travelled."""
        path = self.pieces[step.removeprefix(BACKWARDS)].path
        return path[::-1] if step.startswith(BACKWARDS) else path

    @cached_property
    def turns(self) -> frozenset[tuple[str, str]]:
        """The true grammar: which piece may follow which, with "" before each start and after each end."""
        return frozenset(turn for route in self.routes("legal").values() for turn in pairwise(("", *route, "")))

    @cached_property
    def primitives(self) -> tuple[str, ...]:
        """The pieces that legal routes use."""
        return tuple(sorted({step for step, _ in self.turns if step}))

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """The names of the columns beyond position."""
        return tuple(sorted({name for piece in self.pieces.values() if piece.pause for name in piece.pause.extras}))

    @property
    def prop_places(self) -> dict[str, Floats]:
        return {name: np.array((*point, 0.0)[:3]) for name, point in self.props.items()}

    def first_illegal(self, route: tuple[str, ...]) -> int | None:
        """The first step that the grammar forbids: `len(route)` if it stops short, and None if it is legal."""
        return next((step for step, turn in enumerate(pairwise(("", *route, ""))) if turn not in self.turns), None)


def scenario_names() -> list[str]:
    """The built-in scenarios."""
    return sorted(file.name.removesuffix(".toml") for file in _BUILT_IN.iterdir())


def load_scenario(scenario: Scenario | AnyPath) -> Scenario:
    """A built-in scenario by name, or one from a TOML file. A `Scenario` is returned as it is."""
    if isinstance(scenario, Scenario):
        return scenario
    if scenario in scenario_names():
        text = (_BUILT_IN / f"{scenario}.toml").read_text(encoding="utf-8")
    elif Path(scenario).suffix or Path(scenario).is_file():
        text = read_text(scenario, LARGEST_SETTINGS)
    else:
        raise AptuiError(f"There is no scenario {scenario}. Choose {', '.join(scenario_names())} or a TOML file.")
    content = parse_toml(text, scenario, FORMAT)
    try:
        return Scenario.model_validate({"name": Path(scenario).stem, **content})
    except ValidationError as error:
        cause = ": ".join(filter(None, first_fault(error)))
        raise AptuiError(f"{scenario} is not a valid scenario: {cause}. Correct the file.") from error
