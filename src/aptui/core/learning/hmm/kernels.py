"""The recursions of a hidden Markov model, in logarithms, over lists of edges.

Edges are grouped by state: those of state `s` are `offsets[s]:offsets[s + 1]`, with the state at the other end in
`others` and the log probability in `weights`. Scaled probabilities would be quicker than logarithms, but in a sparse
graph the only state that can explain a later sample may first underflow to zero.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Ints


@njit(cache=True)
def sum_paths(first: Floats, emitted: Floats, offsets: Ints, others: Ints, weights: Floats) -> Floats:
    """For each sample and state, the log probability of all paths that arrive there, before it emits."""
    arrived = np.empty(emitted.shape)
    arrived[0] = first
    for sample in range(1, len(emitted)):
        before = arrived[sample - 1] + emitted[sample - 1]
        for state in range(len(first)):
            largest, total = -np.inf, 1.0
            for edge in range(offsets[state], offsets[state + 1]):
                term = before[others[edge]] + weights[edge]
                if term > largest:
                    largest, total = term, total * math.exp(largest - term) + 1
                elif term > -np.inf:
                    total += math.exp(term - largest)
            arrived[sample, state] = largest + math.log(total)
    return arrived


@njit(cache=True)
def extend_best_paths(
    best: Floats, emitted: Floats, offsets: Ints, others: Ints, weights: Floats, came_from: NDArray[np.int32]
) -> None:
    """Advance `best`, the log probability of the best path to each state, over some samples, filling `came_from`."""
    before = np.empty_like(best)
    for sample in range(len(emitted)):
        for state in range(len(best)):
            before[state] = best[state]
        for state in range(len(best)):
            largest, source = -np.inf, 0
            for edge in range(offsets[state], offsets[state + 1]):
                term = before[others[edge]] + weights[edge]
                if term > largest:
                    largest, source = term, others[edge]
            best[state] = largest + emitted[sample, state]
            came_from[sample, state] = source


@njit(cache=True)
def trace_back(came_from: NDArray[np.int32], last: int) -> Ints:
    """The path that ends in state `last`."""
    path = np.empty(len(came_from), np.int64)
    path[-1] = last
    for sample in range(len(came_from) - 1, 0, -1):
        path[sample - 1] = came_from[sample, path[sample]]
    return path


@njit(cache=True)
def count_crossings(behind: Floats, ahead: Floats, sources: Ints, targets: Ints, weights: Floats) -> Floats:
    """The expected number of times that each edge is taken, given the log probability of what lies on either side."""
    counts = np.zeros(len(sources))
    for sample in range(len(behind) - 1):
        for edge in range(len(sources)):
            counts[edge] += math.exp(behind[sample, sources[edge]] + weights[edge] + ahead[sample + 1, targets[edge]])
    return counts
