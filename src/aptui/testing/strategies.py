"""Hypothesis strategies for grammars whose primitives are known, and for takes of them."""

from dataclasses import dataclass, replace
from itertools import islice, product

from hypothesis import strategies as st

from aptui.sim.scenarios import BACKWARDS, Piece, Scenario
from aptui.sim.takes import TrueTake, simulate_takes

_STRIDE = 0.2
"""Metres along the table for each piece: far more than a hand wanders, so that the planted cuts are beyond doubt."""
_MOST_UNSEEN = 4

_Point = tuple[float, float, float]


@dataclass(frozen=True)
class Planted:
    """A scenario with a known grammar, and the seed of its movers. Its takes are 3D, or with `flat` 2D."""

    scenario: Scenario
    seed: int = 0
    flat: bool = False

    def takes(self, part: str) -> list[TrueTake]:
        """The takes of "train", "legal", "unseen" or "illegal"; none if the part has no routes."""
        takes = simulate_takes(self.scenario, part, seed=self.seed)
        return [replace(take, positions=take.positions[:, :2]) for take in takes] if self.flat else takes

    def __str__(self) -> str:
        scenario = self.scenario
        return f"{scenario.description or scenario.name}, seed {self.seed}, {'2D' if self.flat else '3D'}"


@st.composite
def planted_grammars(draw: st.DrawFn, loops: bool = True) -> Scenario:
    """Scenarios with up to three starts, three ways through the middle, a loop and three ends.

    Every piece is a true primitive. They shrink towards one straight path.
    """
    starts, ways, ends = (draw(st.integers(1, 3)) for _ in range(3))
    spread = draw(st.sampled_from([0.15, 0.12, 0.2]))
    height = draw(st.sampled_from([0.0, 0.1]))
    return planted_grammar(starts, ways, ends, loops and draw(st.booleans()), spread, height, draw(st.integers(3, 6)))


def planted_takes(grammars: st.SearchStrategy[Scenario] | None = None) -> st.SearchStrategy[Planted]:
    """A scenario from `grammars` (by default `planted_grammars`), with any movers, in 2D or 3D."""
    scenarios = planted_grammars() if grammars is None else grammars
    return st.builds(Planted, scenarios, st.integers(0, 9999), st.booleans())


def planted_grammar(
    starts: int, ways: int, ends: int, loop: bool = False, spread: float = 0.15, height: float = 0.0, repeats: int = 3
) -> Scenario:
    """A trunk along x, with branches `spread` metres apart that rise by `height`, and `repeats` takes a route."""
    road = _Road(spread, height)
    if starts > 1:
        road.branch("start", starts, leaves=False, rejoins=True)
    road.straight("trunk")
    if ways > 1:
        road.branch("way", ways, leaves=True, rejoins=True)
        road.straight("middle")
    if loop:
        road.loop()
        road.straight("onward")
    if ends > 1:
        road.branch("end", ends, leaves=True, rejoins=False)

    # Trunks part the choices, so taking the nth of each shows every turn and leaves other routes unseen.
    most = max(map(len, road.choices))
    legal = [" ".join(choice[index % len(choice)] for choice in road.choices) for index in range(most)]
    unseen = (route for route in map(" ".join, product(*road.choices)) if route not in legal)
    steps = legal[0].split()
    illegal = {"backwards": " ".join(BACKWARDS + step for step in reversed(steps)), "detour": road.detour(steps)}
    if len(steps) > 1:
        illegal |= {"stops-short": " ".join(steps[:-1]), "starts-late": " ".join(steps[1:])}
    return Scenario(
        name="planted",
        description=f"planted_grammar({starts}, {ways}, {ends}, {loop=}, {spread=}, {height=}, {repeats=})",
        repeats=repeats,
        pieces={name: Piece(points=tuple(points)) for name, points in road.pieces.items()},
        legal={f"route-{number}": route for number, route in enumerate(legal, 1)},
        unseen={f"unseen-{number}": route for number, route in enumerate(islice(unseen, _MOST_UNSEEN), 1)},
        illegal=illegal,
    )


class _Road:
    """Pieces laid from west to east. `choices` holds, for each stage, the ways through it."""

    def __init__(self, spread: float, height: float) -> None:
        self.pieces: dict[str, list[_Point]] = {}
        self.choices: list[list[str]] = []
        self._x, self._spread, self._height = -0.8, spread, height

    def straight(self, name: str) -> None:
        self.pieces[name] = [self._point(0), self._point(1)]
        self._advance([name], 1)

    def branch(self, name: str, count: int, leaves: bool, rejoins: bool) -> None:
        """Branches that leave the trunk, join it, or both. They part steeply, so that the fork has a clear place."""
        names = [f"{name}-{number + 1}" for number in range(count)]
        strides = 1.5 if leaves and rejoins else 1
        for each, side in zip(names, (1, -1, 0), strict=False):
            apart = [self._point(0.25 * leaves, side), self._point(strides - 0.25 * rejoins, side)]
            self.pieces[each] = [self._point(0)] * leaves + apart + [self._point(strides)] * rejoins
        self._advance(names, strides)

    def loop(self) -> None:
        self.pieces["lap"] = [self._point(0), self._point(1)]
        self.pieces["back"] = [self._point(1), self._point(1, 1), self._point(0, 1), self._point(0)]
        self._advance(["lap", "lap back lap"], 1)

    def detour(self, steps: list[str]) -> str:
        """The route with its first trunk replaced by a piece that swings far out."""
        (west, _, _), (east, _, _) = first, last = self.pieces["trunk"]
        self.pieces["detour"] = [first, ((west + east) / 2, -2 * self._spread, 0.0), last]
        return " ".join("detour" if step == "trunk" else step for step in steps)

    def _point(self, strides: float, side: int = 0) -> _Point:
        return self._x + strides * _STRIDE, side * self._spread, abs(side) * self._height

    def _advance(self, ways: list[str], strides: float) -> None:
        self.choices.append(ways)
        self._x += strides * _STRIDE
