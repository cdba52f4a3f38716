"""Fitting a state graph to the takes themselves, and dropping what too few of them use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.learning.default.growing import Widths
from aptui.core.learning.primitives import Run, cut_primitives
from aptui.core.learning.states import StateGraph, moments, visit_weights

_OUTSIDE = -1
"""Where a take is before it starts and after it ends, so that starts and ends can be counted as moves."""
_CORNER, _CORNER_STATES = 1.7, 4
"""A run of states that spans fewer scales than this, and has no more states, is too short to be a primitive."""
_STUB = 0.5
"""The same, for a run that takes start or end in. Two places to stop are worth telling apart."""


def refit(states: StateGraph, values: Sequence[Floats], paths: Sequence[Ints], widths: Widths) -> StateGraph:
    """The graph with each Gaussian fitted to the observations aligned to it. A state with none keeps its own.

    One that only a take or two pass is made no wider than if three did.
    """
    sizes, means, scatters = moments(np.concatenate(values), np.concatenate(paths), len(states), visit_weights(paths))
    takes = np.bincount(np.concatenate([np.unique(path) for path in paths]), minlength=len(states))
    covariances = widths.covariances(means, scatters, np.maximum(takes - 1.0, 2))
    return replace(
        states,
        means=np.where(sizes[:, None] > 0, means, states.means),
        covariances=np.where(sizes[:, None, None] > 0, covariances, states.covariances),
    )


def least_support(company: Floats | Ints) -> int:
    """How many takes it needs to teach something, given for each take how many others do as it does.

    While routes have a few takes each, one is enough. With thirty each it needs three, and never under 2% of them.
    """
    usual = float(np.median(company))
    return int(np.ceil(max(usual**0.5 / 2.5, usual / 50)))


def prune(states: StateGraph, paths: Sequence[Ints], kept: Bools, partial: bool) -> StateGraph:
    """The graph of the moves that well-supported takes make, and those that are `kept`."""
    paths = _without_false_loops(paths)
    walks = [[_OUTSIDE, *path.tolist(), _OUTSIDE] for path in paths]
    moves = [{move for move in pairwise(walk[1:-1] if partial else walk) if move[0] != move[1]} for walk in walks]
    uses = Counter(move for each in moves for move in each)
    company = np.array([min((uses[move] for move in each), default=len(paths)) for each in moves])
    trusted = np.flatnonzero(kept | (company >= least_support(company))).tolist()
    used = np.unique(np.concatenate([paths[index] for index in trusted]))
    number = {state: index for index, state in enumerate(used.tolist())}
    edges = {(number[a], number[b]) for index in trusted for a, b in moves[index] if _OUTSIDE not in (a, b)}
    starts, ends = ([number[paths[index][end]] for index in trusted] for end in (0, -1))
    pruned = StateGraph.of(states.means[used], states.covariances[used], edges, starts, ends)
    return with_outer_tips(pruned) if partial else pruned


def _without_false_loops(paths: Sequence[Ints]) -> list[Ints]:
    """The paths, changed so that they form no tight loop that none of them goes round.

    Where two paths cross, one turn may pass the crossing's states in one order and another turn in the other. The
    rarer turn then skips a state.
    """
    import networkx as nx

    visits = [path[np.append(True, path[1:] != path[:-1])].tolist() for path in paths]
    uses = Counter(move for each in visits for move in pairwise(each))
    lapped = {each[i] for each in visits for i in range(len(each)) if each[i] in each[i + 1 : i + 1 + _CORNER_STATES]}
    loops = nx.simple_cycles(nx.DiGraph(sorted(uses)), length_bound=_CORNER_STATES)
    rarest = {
        min(pairwise([*loop, loop[0]]), key=lambda move: (uses[move], move))
        for loop in loops
        if lapped.isdisjoint(loop)
    }
    changed = list(paths)
    for index, each in enumerate(visits):
        for source, target in rarest.intersection(pairwise(each)):
            changed[index] = np.where(changed[index] == target, source, changed[index])
    return changed


def with_outer_tips(states: StateGraph) -> StateGraph:
    """The graph starting only where nothing leads in and ending only where nothing leads out, whatever fragments do."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(states.edges)), (states.edges[:, 0], states.edges[:, 1])), (len(states),) * 2)
    _, parts = connected_components(links, connection="strong")
    crossings = parts[states.edges]
    crossings = crossings[crossings[:, 0] != crossings[:, 1]]
    firsts = np.unique(parts, return_index=True)[1]
    lasts = [next((s for s in states.predecessors[first] if parts[s] == parts[first]), first) for first in firsts]
    starts, ends = np.delete(firsts, crossings[:, 1]), np.delete(lasts, crossings[:, 0])
    return StateGraph.of(states.means, states.covariances, states.edges.tolist(), starts, ends)


def cut_cleanly(states: StateGraph, dimensions: int) -> tuple[StateGraph, list[Run]]:
    """The primitives, with no corner or crossing among them, and the graph that they belong to.

    A crossing, with several ways in and out, can fold into no one neighbour. So each way in gets its own copy of it.
    """

    def is_corner(run: Run) -> bool:
        places = states.means[list(run), :dimensions]
        limit = _STUB if states.starts[list(run)].any() or states.ends[list(run)].any() else _CORNER
        span = float(np.linalg.norm(places[:, None] - places, axis=2).max())
        spare = max(0.0, span / max(len(run) - 1, 1) - 1)  # states more than a scale apart each cover that much more
        return len(run) <= _CORNER_STATES and span + spare < limit

    runs = dict(enumerate(cut_primitives(states, is_corner)))
    originals, edges = list(range(len(states))), {(a, b) for a, b in states.edges.tolist()}
    owners = {state: index for index, run in runs.items() for state in run}
    for index, run in [(index, run) for index, run in runs.items() if is_corner(run)]:
        entries = {(a, b) for a, b in edges if b in run and a not in run}
        onward = {(a, b) for a, b in edges if a in run}
        repeats = any(b in run[: run.index(a)] for a, b in onward)
        if runs[index] != run or repeats or not entries or states.starts[list(run)].any():
            continue
        edges -= entries | onward
        for number, owner in enumerate(sorted({owners[a] for a, _ in entries})):
            copy = {state: len(originals) + rank if number else state for rank, state in enumerate(run)}
            originals += run if number else ()
            edges |= {(a, copy[b]) for a, b in entries if owners[a] == owner}
            edges |= {(copy[a], copy.get(b, b)) for a, b in onward}
            runs[owner] += tuple(copy.values())
            owners.update(dict.fromkeys(copy.values(), owner))
        del runs[index]
    starts, ends = (np.flatnonzero(marks[originals]) for marks in (states.starts, states.ends))
    return StateGraph.of(states.means[originals], states.covariances[originals], edges, starts, ends), [*runs.values()]
