"""Finding a take's best path through the states."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.learning.states import StateGraph

NOVEL = -1
"""Stands in a path for an observation that no state explains."""
STRETCH = 3
"""Observations. A take is as bad as its worst stretch of this length, so that one stray point does not condemn it."""
_LAST_RESORT = 1e12
"""The cost of ending where no take does. It is paid only by a take too short to reach any end."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """Each observation's state, `path` (n,), and its squared Mahalanobis distance from it, `distances` (n,)."""

    path: Ints
    distances: Floats

    @property
    def stretches(self) -> Floats:
        """The mean squared distance over each run of `STRETCH` observations."""
        length = min(STRETCH, len(self.path))
        return np.correlate(self.distances, np.full(length, 1 / length)).astype(np.float64, copy=False)

    @property
    def misfit(self) -> float:
        """The distance of the worst stretch, in standard deviations."""
        return float(self.stretches.max() ** 0.5)


def align(states: StateGraph, values: Floats, partial: bool = False) -> Alignment:
    """The likeliest path along edges from a start to an end, or between any two states if `partial`."""
    distances = states.distances(values)
    costs = distances + states.log_determinants
    if not partial:
        costs[0, states.starts == 0] = np.inf
        costs[-1, states.ends == 0] += _LAST_RESORT
    path = best_path(costs, states.edges)
    return Alignment(path, distances[np.arange(len(path)), path])


def align_freely(distances: Floats, edges: Ints, novel: float, jump: float) -> Ints:
    """The cheapest path through `distances` (n, S) if rules may be broken; it starts and ends anywhere.

    A move along no edge costs `jump`, and an observation may be left `NOVEL` for the cost `novel`.
    """
    path = best_path(np.column_stack([distances, np.full(len(distances), novel)]), edges, jump)
    return np.where(path == distances.shape[1], NOVEL, path)


def best_path(costs: Floats, edges: Ints, jump: float = np.inf) -> Ints:
    """The path of least total cost through `costs` (n, S), which is overwritten."""
    from aptui.core.learning.kernels import cheapest_path

    path = np.empty(len(costs), np.int64)
    cheapest_path(costs, edges, float(jump), np.empty(costs.shape[1]), path)
    return path


def runs(labels: Ints) -> list[tuple[int, int]]:
    """The start and stop of each run of equal labels."""
    cuts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return list(pairwise(cuts))
