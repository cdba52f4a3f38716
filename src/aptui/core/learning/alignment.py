"""Finding a take's best path through the states."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.learning.encoding import Encoding
from aptui.core.learning.states import StateGraph

NOVEL = -1
"""Stands in a path for an observation that no state explains."""
STRETCH = 3
"""Observations. A take is as bad as its worst stretch of this length, so that one stray point does not condemn it."""
_LAST_RESORT = 1e12
"""The cost of ending where no take does. It is paid only by a take too short to reach any end."""
_CLEARLY_BETTER = 1.5
"""A mean squared distance. A take that gains less than this by being turned round may fit better so by chance."""
_AGAINST = 2.6
"""Turns the root of such a gain into a misfit, so that the least gain that counts meets the lowest threshold."""
_FAR = 75.0
"""A squared distance that spoils a whole stretch at the highest threshold."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """Each observation's state, `path` (n,), and its squared Mahalanobis distance from it, `distances` (n,).

    `against` is the misfit of going the wrong way along a one-way path, if `align_both_ways` found that.
    """

    path: Ints
    distances: Floats
    against: float = 0.0

    @property
    def stretches(self) -> Floats:
        """The mean squared distance over each run of `STRETCH` observations."""
        length = min(STRETCH, len(self.path))
        return np.correlate(self.distances, np.full(length, 1 / length)).astype(np.float64, copy=False)

    @property
    def misfit(self) -> float:
        """The distance of the worst stretch, in standard deviations, or `against` if that is more."""
        return max(float(self.stretches.max() ** 0.5), self.against)


def align(states: StateGraph, values: Floats, partial: bool = False) -> Alignment:
    """The likeliest path along edges from a start to an end, or between any two states if `partial`."""
    distances = states.distances(values)
    costs = distances + states.log_determinants
    if not partial:
        costs[0, states.starts == 0] = np.inf
        costs[-1, states.ends == 0] += _LAST_RESORT
    path = best_path(costs, states.edges)
    return Alignment(path, distances[np.arange(len(path)), path])


def align_both_ways(states: StateGraph, encoding: Encoding, values: Floats, partial: bool) -> Alignment:
    """Like `align`, but a take that fits a one-way path clearly better backwards is a misfit.

    States have room for another hand, so a take that goes the wrong way could pass for a poor one in the opposite lane.
    """
    forward = align(states, values, partial)
    cost = forward.distances.sum() / len(values)
    if cost < _CLEARLY_BETTER or not encoding.direction_weight:
        return forward
    turned = encoding.backwards(values)
    if not partial and states.distances(turned[:1])[0, states.starts > 0].min() > _FAR:
        return forward
    backward = align(states, turned, partial)
    gain = cost - backward.distances.mean()
    if gain < _CLEARLY_BETTER:
        return forward
    # Where takes were shown going both ways, the path itself fits when turned round, and the gain is chance.
    gain = min(gain, align(states, encoding.backwards(states.means[backward.path]), partial).distances.mean())
    return forward if gain < _CLEARLY_BETTER else replace(forward, against=_AGAINST * float(gain) ** 0.5)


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
