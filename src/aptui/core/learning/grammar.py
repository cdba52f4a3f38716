"""The grammar: primitives, and which may follow which."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from aptui.core.errors import AptuiError

Route = tuple[str, ...]
"""The ids of primitives, in the order in which they are performed."""


def route_text(route: Route) -> str:
    """For example "P1 P4 P2". Equal routes give equal text."""
    return " ".join(route)


@dataclass(frozen=True)
class Primitive:
    """A run of states that takes enter at its start and leave at its end. `count` is how often they did."""

    id: str
    name: str
    states: tuple[int, ...]
    count: int


@dataclass(frozen=True)
class Grammar:
    """A directed graph of primitives, by id. It may have cycles, and a primitive may follow itself.

    The values of `edges`, `starts` and `ends` count how often the training takes used each.
    """

    primitives: tuple[Primitive, ...]
    edges: Mapping[tuple[str, str], int]
    starts: Mapping[str, int]
    ends: Mapping[str, int]

    @cached_property
    def by_id(self) -> Mapping[str, Primitive]:
        return {primitive.id: primitive for primitive in self.primitives}

    def find(self, id_or_name: str) -> Primitive:
        """The primitive with this id, or else with this name."""
        if id_or_name in self.by_id:
            return self.by_id[id_or_name]
        for primitive in self.primitives:
            if primitive.name == id_or_name:
                return primitive
        raise AptuiError(f"The model has no primitive {id_or_name!r}. Choose one of {', '.join(self.by_id)}.")

    def successors(self, primitive_id: str) -> list[str]:
        """What may follow a primitive, the most frequent first."""
        following = [edge for edge in self.edges if edge[0] == primitive_id]
        return [target for _, target in sorted(following, key=lambda edge: -self.edges[edge])]

    def is_path(self, route: Route) -> bool:
        """Whether every step of a route is an edge, wherever it starts and ends."""
        return bool(route) and route[0] in self.by_id and all(step in self.edges for step in pairwise(route))

    def allows(self, route: Route) -> bool:
        """Whether a route is a path from a legal start to a legal end."""
        return self.is_path(route) and route[0] in self.starts and route[-1] in self.ends
