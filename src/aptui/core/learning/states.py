"""The states of a model: Gaussians over observations, the edges between them, and what takes did in each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aptui.core.arrays import Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.encoding import TakeTooLong

MOST_STATES = 20_000
"""A busy intersection needs a few hundred."""
MOST_CELLS = 250_000_000
"""Observations of one take times states: two gigabytes of costs."""


@dataclass(frozen=True, eq=False)
class StateGraph:
    """S Gaussians over observations of F numbers: `means` (S, F) and `covariances` (S, F, F).

    `edges` (E, 2) lists the moves from one state to another, and `edge_counts` (E,) how often each was made. Staying
    is always legal, and `stays` (S,) counts it. A state is a legal start or end if `starts` or `ends` (S,) is positive.
    """

    means: Floats
    covariances: Floats
    edges: Ints
    edge_counts: Ints
    stays: Ints
    starts: Ints
    ends: Ints

    def __post_init__(self) -> None:
        count = len(self.means)
        if self.means.ndim != 2 or self.covariances.shape != (*self.means.shape, self.means.shape[1]):
            raise AptuiError("Each state needs a mean and a square covariance of the same size.")
        if count > MOST_STATES:
            raise AptuiError(
                f"The model would have over {MOST_STATES:,} states. Learn with less detail or fewer takes."
            )
        if not (np.isfinite(self.means).all() and np.isfinite(self.covariances).all()):
            raise AptuiError("The states' means and covariances must be finite.")
        if self.edges.shape != (len(self.edge_counts), 2) or ((self.edges < 0) | (self.edges >= count)).any():
            raise AptuiError(f"Each edge must join two of the {count} states, and have a count.")
        if any(counts.shape != (count,) for counts in (self.stays, self.starts, self.ends)):
            raise AptuiError("Each state needs a count of stays, starts and ends.")

    @classmethod
    def of(
        cls,
        means: ArrayLike,
        covariances: ArrayLike,
        edges: Iterable[tuple[int, int]],
        starts: Iterable[int],
        ends: Iterable[int],
    ) -> Self:
        """A graph with every count at one. `covariances` may be one matrix for all, and states are named by index."""
        centres = np.array(means, dtype=float, ndmin=2)
        count, width = centres.shape
        spreads = np.array(covariances, dtype=float)
        if spreads.shape == (width, width):
            spreads = np.tile(spreads, (count, 1, 1))
        moves = np.array(sorted({(a, b) for a, b in edges if a != b}), dtype=np.int64).reshape(-1, 2)
        first, last = (np.isin(np.arange(count), list(chosen)).astype(np.int64) for chosen in (starts, ends))
        return cls(centres, spreads, moves, np.ones(len(moves), np.int64), np.ones(count, np.int64), first, last)

    def __len__(self) -> int:
        return len(self.means)

    @cached_property
    def successors(self) -> list[list[int]]:
        return self._neighbours(self.edges)

    @cached_property
    def predecessors(self) -> list[list[int]]:
        return self._neighbours(self.edges[:, ::-1])

    @cached_property
    def whiteners(self) -> Floats:
        """Shape (S, F, F): the inverse of each covariance's Cholesky factor."""
        try:
            return np.tril(np.linalg.inv(np.linalg.cholesky(self.covariances))).astype(np.float64)
        except np.linalg.LinAlgError as error:
            raise AptuiError("A state's covariance is not positive definite. Add a floor to its diagonal.") from error

    @cached_property
    def log_determinants(self) -> Floats:
        determinants: Floats = -2 * np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return determinants

    def distances(self, values: Floats) -> Floats:
        """The squared Mahalanobis distance (n, S) of each observation (n, F) from each state."""
        from aptui.core.learning.kernels import mahalanobis

        if len(values) * len(self) > MOST_CELLS:
            raise TakeTooLong(
                f"A take of {len(values):,} steps is too long for a model of {len(self):,} states. "
                "Cut it into shorter takes, or evaluate it with --continuous."
            )
        if values.shape[1] != self.means.shape[1]:
            raise AptuiError(f"The states have {self.means.shape[1]} features but observations {values.shape[1]}.")
        out = np.zeros((len(values), len(self)))
        mahalanobis(np.ascontiguousarray(values), *self._by_feature, np.empty(len(self)), out)
        return out

    def log_densities(self, values: Floats) -> Floats:
        """The log density (n, S) of each observation (n, F) in each state."""
        return np.asarray(-0.5 * (self.distances(values) + self.log_determinants + values.shape[1] * np.log(2 * np.pi)))

    def transition_matrix(self) -> Floats:
        """Shape (S, S), for a take that goes on. Every row sums to 1, and only edges and stays are above 0."""
        matrix = np.diag(np.maximum(self.stays, 1).astype(float))
        matrix[self.edges[:, 0], self.edges[:, 1]] = np.maximum(self.edge_counts, 1)
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))

    def counted(self, paths: Sequence[Ints]) -> Self:
        """The same graph with the counts of these paths. Whatever was legal keeps a count of at least one."""
        count = len(self)
        moves = np.concatenate([path[:-1] * count + path[1:] for path in paths])
        codes, uses = np.unique(moves, return_counts=True)
        used = dict(zip(codes.tolist(), uses.tolist(), strict=True))
        first, last = (np.bincount([path[end] for path in paths], minlength=count) for end in (0, -1))
        return replace(
            self,
            edge_counts=np.array([used.get(a * count + b, 1) for a, b in self.edges.tolist()], dtype=np.int64),
            stays=np.array([used.get(state * (count + 1), 1) for state in range(count)], dtype=np.int64),
            starts=np.maximum(first, 1) * (self.starts > 0),
            ends=np.maximum(last, 1) * (self.ends > 0),
        )

    @cached_property
    def _by_feature(self) -> tuple[Floats, Floats]:
        return self.means.T.copy(), self.whiteners.transpose(1, 2, 0).copy()

    def _neighbours(self, pairs: Ints) -> list[list[int]]:
        neighbours: list[list[int]] = [[] for _ in range(len(self))]
        for state, other in pairs.tolist():
            neighbours[state].append(other)
        return neighbours


@dataclass(frozen=True, eq=False)
class StateProfile:
    """What takes did in each of S states, in the data's own units and the model's space.

    `centres` (S, D) and `spreads` (S, D, D) are the mean and covariance of their positions. `durations` (S,) is the
    mean time of one visit, and `dwells` (S,) the part of that spent at rest. Each of `extras` (S,) is the mean of an
    extra column. `start_points` and `end_points` (S, D) are where takes began and ended in a state, or else its centre.
    """

    centres: Floats
    spreads: Floats
    durations: Floats
    dwells: Floats
    extras: Mapping[str, Floats]
    start_points: Floats
    end_points: Floats


def moments(values: Floats, groups: Ints, count: int, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """The weight (count,), mean (count, F) and covariance (count, F, F) of each group of rows; zero if it has none."""
    weights = np.ones(len(groups)) if weights is None else weights
    totals = np.bincount(groups, weights, count).astype(float)
    shares = weights / totals[groups]
    means = np.column_stack(
        [np.bincount(groups, shares * (column - column[0]), count) + column[0] * (totals > 0) for column in values.T]
    )
    deviations = (values - means[groups]).T.copy()
    covariances = np.empty((count, len(deviations), len(deviations)))
    for i in range(len(deviations)):
        weighted = shares * deviations[i]
        for j in range(i + 1):
            covariances[:, i, j] = covariances[:, j, i] = np.bincount(groups, weighted * deviations[j], count)
    return totals, means, covariances


def visit_weights(paths: Sequence[Ints]) -> Floats:
    """For the paths laid end to end, weights that add up to one in each visit to a state.

    Counting visits rather than observations keeps a take that lingers from pulling a state to its side.
    """
    path = np.concatenate(paths)
    entering = np.concatenate([[True], path[1:] != path[:-1]])
    entering[np.cumsum([len(each) for each in paths[:-1]], dtype=int)] = True
    visits = entering.cumsum() - 1
    return np.asarray(1 / np.bincount(visits)[visits])
