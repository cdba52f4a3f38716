"""The learner's sequential loops, compiled. They use scalars only, which keeps the first compilation short."""

import numpy as np
from numba import njit

from aptui.core.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def walk(rows: Floats, width: int, step: float, out: Floats) -> int:
    """Walk dividers of length `step` along the first `width` columns of `rows`, from the point in `out[0]`.

    Each further point, with all its columns interpolated, goes to the next row of `out`. Returns how many rows are
    filled, which is all of them if there was not room.
    """
    last = 0
    for i in range(1, len(rows)):
        while last + 1 < len(out):
            length = along = behind = 0.0
            for c in range(width):
                move, offset = rows[i, c] - rows[i - 1, c], rows[i - 1, c] - out[last, c]
                length += move * move
                along += move * offset
                behind += offset * offset
            if length + 2 * along + behind < step * step or length == 0.0:
                break
            room = along * along - length * (behind - step * step)
            share = ((room**0.5 if room > 0 else 0.0) - along) / length
            last += 1
            for c in range(rows.shape[1]):
                out[last, c] = rows[i - 1, c] + share * (rows[i, c] - rows[i - 1, c])
    return last + 1


@njit(cache=True, nogil=True)
def mahalanobis(values: Floats, means: Floats, whiteners: Floats, scratch: Floats, out: Floats) -> None:
    """Add squared distances to `out` (n, states). States lie along the last axis, so that the loops vectorise.

    `means` has shape (features, states), and `whiteners` (features, features, states), lower triangular.
    """
    features, states = means.shape
    for t in range(len(values)):
        for i in range(features):
            for s in range(states):
                scratch[s] = 0.0
            for j in range(i + 1):
                value = values[t, j]
                for s in range(states):
                    scratch[s] += whiteners[i, j, s] * (value - means[j, s])
            for s in range(states):
                out[t, s] += scratch[s] * scratch[s]


@njit(cache=True, nogil=True)
def cheapest_path(totals: Floats, edges: Ints, jump: float, scratch: Floats, path: Ints) -> float:
    """Viterbi's algorithm. `totals` (n, states) holds each observation's cost in each state, and is overwritten.

    Staying and following an edge are free; any other move costs `jump`. Fills `path` and returns its cost.
    """
    count, states = totals.shape
    for t in range(count):
        if t:
            leap = totals[t - 1, path[t - 1]] + jump
            for s in range(states):
                scratch[s] = min(totals[t - 1, s], leap)
            for e in range(len(edges)):
                scratch[edges[e, 1]] = min(scratch[edges[e, 1]], totals[t - 1, edges[e, 0]])
            for s in range(states):
                totals[t, s] += scratch[s]
        least, path[t] = np.inf, 0
        for s in range(states):
            if totals[t, s] < least:
                least, path[t] = totals[t, s], s
    for t in range(count - 1, 0, -1):
        before = path[t]
        for e in range(len(edges)):
            if edges[e, 1] == path[t] and totals[t - 1, edges[e, 0]] < totals[t - 1, before]:
                before = edges[e, 0]
        if totals[t - 1, before] <= totals[t - 1, path[t - 1]] + jump:
            path[t - 1] = before
    return float(totals[count - 1, path[count - 1]])
