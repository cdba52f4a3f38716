"""Cutting the state graph into primitives, and reading routes from paths."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from aptui.core.arrays import Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.grammar import Grammar, Primitive
from aptui.core.learning.states import StateGraph

Run = tuple[int, ...]
"""States in the order in which takes pass them."""


@dataclass(frozen=True, eq=False)
class Membership:
    """For each state, the index of its `primitive` in the grammar, and its `rank` within that."""

    primitive: Ints
    rank: Ints

    @classmethod
    def of(cls, runs: Sequence[Run], count: int) -> Self:
        if sorted(state for run in runs for state in run) != list(range(count)) or not all(runs):
            raise AptuiError("Every state must belong to exactly one primitive, and every primitive needs a state.")
        primitive, rank = np.empty((2, count), np.int64)
        for index, run in enumerate(runs):
            primitive[list(run)], rank[list(run)] = index, np.arange(len(run))
        return cls(primitive, rank)

    def entries(self, path: Ints) -> Ints:
        """The indices of a path at which it enters a primitive, or enters the same one again."""
        primitives, ranks = self.primitive[path], self.rank[path]
        entering = np.ones(len(path), bool)
        entering[1:] = (primitives[1:] != primitives[:-1]) | (ranks[1:] < ranks[:-1])
        return entering.nonzero()[0]


def chains(states: StateGraph) -> list[Run]:
    """The longest runs with no fork, join, start or end inside. Neighbouring starts count as one, as do ends."""
    following = {}
    for state, (after, *others) in ((s, each) for s, each in enumerate(states.successors) if each):
        ends_here = states.ends[state] and not states.ends[after]
        starts_there = states.starts[after] and not states.starts[state]
        if not (others or len(states.predecessors[after]) > 1 or ends_here or starts_there):
            following[state] = after
    inner, found, seen = set(following.values()), [], set()
    for head in sorted(range(len(states)), key=inner.__contains__):  # what is left after the heads is a closed ring
        run, state = [], head
        while state >= 0 and state not in seen:
            run.append(state)
            seen.add(state)
            state = following.get(state, -1)
        if run:
            found.append(tuple(run))
    return found


def cut_primitives(states: StateGraph, is_corner: Callable[[Run], bool] = lambda run: False) -> list[Run]:
    """The chains, in the order in which they are reached from the starts.

    A chain that `is_corner` is too short to be a primitive, and is folded into a neighbour wherever that leaves the
    same routes legal.
    """
    starts, ends = states.starts.tolist(), states.ends.tolist()
    pieces = {
        run[0]: _Piece(run, any(starts[state] for state in run), any(ends[state] for state in run), set(), set())
        for run in chains(states)
    }
    tails = {piece.run[-1]: head for head, piece in pieces.items()}
    for source, target in states.edges.tolist():
        if source in tails and target in pieces:
            pieces[tails[source]].after.add(target)
            pieces[target].before.add(tails[source])
    while any([_fold(pieces, head, is_corner) for head in sorted(pieces, key=lambda h: len(pieces[h].run))]):  # noqa: C419
        pass
    order = [head for head in sorted(pieces) if pieces[head].starts]
    seen = set(order)
    for head in order:
        order += sorted(pieces[head].after - seen)
        seen |= pieces[head].after
    return [pieces[head].run for head in order + sorted(set(pieces) - seen)]


def make_grammar(states: StateGraph, runs: Sequence[Run], names: Sequence[str], paths: Sequence[Ints]) -> Grammar:
    """The grammar whose primitives P1, P2, ... are these runs, with how often the paths use each part.

    What the states allow but no path uses has a count of one, as it has in the state graph.
    """
    membership = Membership.of(runs, len(states))
    ids = np.array([f"P{index + 1}" for index in membership.primitive])
    routes = [ids[path[membership.entries(path)]].tolist() for path in paths]
    uses = Counter(step for route in routes for step in route)
    turns = Counter(turn for route in routes for turn in pairwise(route))
    allowed = (ids[edge].tolist() for edge in states.edges if len(membership.entries(edge)) == 2)
    edges = {(source, target): max(turns[source, target], 1) for source, target in allowed}

    def tips(marks: Ints, end: int) -> dict[str, int]:
        tally = Counter(route[end] for route in routes)
        return {step: max(tally[step], 1) for step in ids[marks > 0].tolist()}

    primitives = tuple(
        Primitive(f"P{number}", name, run, uses[f"P{number}"])
        for number, (run, name) in enumerate(zip(runs, names, strict=True), 1)
    )
    return Grammar(primitives, edges, tips(states.starts, 0), tips(states.ends, -1))


@dataclass
class _Piece:
    run: Run
    starts: bool
    ends: bool
    before: set[int]
    after: set[int]


def _fold(pieces: dict[int, _Piece], head: int, is_corner: Callable[[Run], bool]) -> bool:
    """Fold a piece into its only successor or predecessor, if it is short or nothing parts the two."""
    piece = pieces[head]
    short = is_corner(piece.run)
    if len(piece.after) == 1 and not piece.ends and head not in piece.after:
        (heir,) = piece.after
        if short or (pieces[heir].before == {head} and not pieces[heir].starts):
            pieces[heir].run = piece.run + pieces[heir].run
            pieces[heir].starts |= piece.starts
            _bypass(pieces, head)
            return True
    if short and len(piece.before) == 1 and not piece.starts and head not in piece.before:
        (heir,) = piece.before
        pieces[heir].run += piece.run
        pieces[heir].ends |= piece.ends
        _bypass(pieces, head)
        return True
    return False


def _bypass(pieces: dict[int, _Piece], head: int) -> None:
    piece = pieces.pop(head)
    for other in piece.before:
        pieces[other].after = pieces[other].after - {head} | piece.after
    for other in piece.after:
        pieces[other].before = pieces[other].before - {head} | piece.before
