"""A hidden Markov model with Gaussian states and a sparse graph, and its four algorithms.

Samples have shape (n, features), with n at least 1 and no missing values. Time grows with samples times edges.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.states import StateGraph
from aptui.core.progress import Progress, silent

log = logging.getLogger(__name__)

BLOCK = 1 << 16  # Samples times states that Viterbi scores at once, so that they stay in the cache.
UNVISITED = 1e-9  # Expected visits below which a state keeps what it had.

_Adjacency = tuple[Ints, Ints, Floats]


@dataclass(frozen=True, eq=False)
class HMM:
    """States are numbered from 0.

    `initial` (states,) sums to 1. `edges` (edges, 2) lists each source and target once, self-loops included, and
    their `probabilities` sum to 1 for each source. `means` is (states, features) and `covariances` (states, features,
    features). If `final` (states,) is given, only paths that end in one of its states count.
    """

    initial: Floats
    edges: Ints
    probabilities: Floats
    means: Floats
    covariances: Floats
    final: Bools | None = None

    def __post_init__(self) -> None:
        leaving = np.bincount(self.edges[:, 0], self.probabilities, len(self))
        if not (np.allclose(leaving, 1) and np.isclose(self.initial.sum(), 1)):
            raise AptuiError(
                "The initial probabilities, and those of each state's edges, must sum to 1. "
                "Give a state that is never left an edge to itself."
            )
        if not np.linalg.eigvalsh(self.covariances).min() > 0:
            raise AptuiError("Every covariance must be positive definite. Add to its diagonal, or fit with a prior.")

    @classmethod
    def of(cls, states: StateGraph, partial: bool = False) -> Self:
        """A model's states, whose samples are `model.encoding.observe(take).values`.

        If `partial`, a path may start and end anywhere.
        """
        matrix = states.transition_matrix()
        starts = np.ones(len(states)) if partial else states.starts
        final = None if partial else states.ends > 0
        edges = np.argwhere(matrix)
        return cls(starts / starts.sum(), edges, matrix[matrix > 0], states.means, states.covariances, final)

    def __len__(self) -> int:
        return len(self.initial)

    @cached_property
    def incoming(self) -> _Adjacency:
        """The edges into each state, as `hmm_kernels` takes them."""
        return self._grouped(by=1)

    def transition_matrix(self) -> Floats:
        """Shape (states, states), from row to column. Every row sums to 1."""
        matrix = np.zeros((len(self), len(self)))
        matrix[self.edges[:, 0], self.edges[:, 1]] = self.probabilities
        return matrix

    def log_emissions(self, samples: Floats) -> Floats:
        """Shape (n, states): the log density of each sample in each state."""
        centre, coefficients = self._quadratic_forms
        if samples.ndim != 2 or not len(samples) or samples.shape[1] != len(centre) or not np.isfinite(samples).all():
            raise AptuiError(f"Samples must be one or more rows of {len(centre)} finite numbers. Drop missing ones.")
        return _monomials(samples - centre) @ coefficients

    def forward(self, samples: Floats) -> Floats:
        """Shape (n, states): log P(the samples up to each one, and its state)."""
        return self._forward(self.log_emissions(samples))

    def backward(self, samples: Floats) -> Floats:
        """Shape (n, states): log P(the samples after each one, given its state)."""
        return self._backward(self.log_emissions(samples))

    def log_likelihood(self, samples: Floats) -> float:
        """Over all paths. Minus infinity if there are too few samples to reach a final state."""
        return float(np.logaddexp.reduce(self.forward(samples)[-1] + self._log_final))

    def posteriors(self, samples: Floats) -> Floats:
        """Shape (n, states): the probability of each state at each sample, given all the samples."""
        return self._expect(samples)[1]

    def viterbi(self, samples: Floats) -> tuple[float, Ints]:
        """The log probability of the likeliest path, and its state at each sample."""
        from aptui.core.learning.hmm.kernels import extend_best_paths, trace_back

        best = _log(self.initial) + self.log_emissions(samples[:1])[0]
        came_from = np.zeros((len(samples), len(self)), np.int32)
        rows = max(1, BLOCK // len(self))
        for first in range(1, len(samples), rows):
            block = slice(first, first + rows)
            extend_best_paths(best, self.log_emissions(samples[block]), *self.incoming, came_from[block])
        best += self._log_final
        return _possible(best.max(), samples), trace_back(came_from, int(best.argmax()))

    def _forward(self, emitted: Floats) -> Floats:
        from aptui.core.learning.hmm.kernels import sum_paths

        return sum_paths(_log(self.initial), emitted, *self.incoming) + emitted

    def _backward(self, emitted: Floats) -> Floats:
        from aptui.core.learning.hmm.kernels import sum_paths

        return sum_paths(self._log_final, emitted[::-1].copy(), *self._grouped(by=0))[::-1]

    def _expect(self, samples: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, the posteriors, and the expected count of each edge."""
        from aptui.core.learning.hmm.kernels import count_crossings

        emitted = self.log_emissions(samples)
        behind, ahead = self._forward(emitted), self._backward(emitted)
        likelihood = _possible(np.logaddexp.reduce(behind[-1] + self._log_final), samples)
        # Each row sums to the likelihood, but for rounding that grows with the length. Its own sum cancels that.
        behind -= np.logaddexp.reduce(behind + ahead, axis=1, keepdims=True)
        sources, targets = self.edges.T.copy()
        crossings = count_crossings(behind, ahead + emitted, sources, targets, _log(self.probabilities))
        return likelihood, np.exp(behind + ahead), crossings

    def _grouped(self, by: int) -> _Adjacency:
        order = np.argsort(self.edges[:, by], kind="stable")
        offsets = np.searchsorted(self.edges[order, by], np.arange(len(self) + 1))
        return offsets, self.edges[order, 1 - by], _log(self.probabilities[order])

    @cached_property
    def _log_final(self) -> Floats:
        return np.zeros(len(self)) if self.final is None else np.where(self.final, 0.0, -np.inf)

    @cached_property
    def _quadratic_forms(self) -> tuple[Floats, Floats]:
        """Each log density as a polynomial, about a centre that keeps map coordinates from cancelling."""
        centre = self.means.mean(axis=0)
        means = self.means - centre
        precisions = np.linalg.inv(self.covariances)
        linear = np.einsum("sij,sj->si", precisions, means)
        constant = (linear * means).sum(axis=1) + np.linalg.slogdet(2 * np.pi * self.covariances).logabsdet
        return centre, np.vstack([-constant / 2, linear.T, -precisions.reshape(len(self), -1).T / 2])


def baum_welch(
    hmm: HMM,
    sequences: Sequence[Floats],
    *,
    iterations: int = 100,
    tolerance: float = 1e-4,
    prior_samples: float = 1.0,
    progress: Progress = silent,
) -> tuple[HMM, list[float]]:
    """Fit the probabilities and Gaussians to `sequences`. No edge is added.

    Returns the fitted model and the log likelihood before each iteration. It stops once an iteration gains less than
    `tolerance` a sample, and warns if `iterations` were too few for that. Each covariance is drawn towards the one it
    began with, as if by `prior_samples` samples, so that a constant column cannot collapse it; 0 gives the textbook's.
    """
    if not sequences:
        raise AptuiError("There is nothing to fit the model to. Give at least one sequence of samples.")
    prior, history = hmm.covariances, list[float]()
    least_gain = tolerance * sum(map(len, sequences))
    for iteration in range(iterations):
        progress("Baum-Welch", iteration, iterations)
        likelihood, hmm = _reestimate(hmm, sequences, prior, prior_samples)
        history.append(likelihood)
        if iteration and likelihood - history[-2] < least_gain:
            break
    else:
        log.warning("Baum-Welch stopped at its limit of %d iterations, before it converged.", iterations)
    return hmm, history


def _reestimate(hmm: HMM, sequences: Sequence[Floats], prior: Floats, prior_samples: float) -> tuple[float, HMM]:
    features, centre = hmm.means.shape[1], hmm.means.mean(axis=0)
    total, firsts, crossings = 0.0, np.zeros(len(hmm)), np.zeros(len(hmm.edges))
    moments = np.zeros((len(hmm), 1 + features + features**2))
    for samples in sequences:
        likelihood, posteriors, counts = hmm._expect(samples)
        total += likelihood
        firsts += posteriors[0]
        crossings += counts
        moments += posteriors.T @ _monomials(samples - centre)

    visited = moments[:, 0] > UNVISITED
    visits, sums, products = np.split(moments[visited], [1, 1 + features], axis=1)
    scatter = products.reshape(-1, features, features) - np.einsum("si,sj->sij", sums, sums / visits)
    means, covariances = hmm.means.copy(), hmm.covariances.copy()
    means[visited] = centre + sums / visits
    covariances[visited] = (scatter + prior_samples * prior[visited]) / (visits[:, :, None] + prior_samples)
    leaving = np.bincount(hmm.edges[:, 0], crossings)[hmm.edges[:, 0]]
    probabilities = np.divide(crossings, leaving, out=hmm.probabilities.copy(), where=leaving > UNVISITED)
    return total, replace(
        hmm, initial=firsts / firsts.sum(), probabilities=probabilities, means=means, covariances=covariances
    )


def _monomials(samples: Floats) -> Floats:
    """For each sample: 1, its features, and their products in pairs."""
    products = samples[:, :, None] * samples[:, None, :]
    return np.hstack([np.ones((len(samples), 1)), samples, products.reshape(len(samples), -1)])


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def _possible(log_probability: float, samples: Floats) -> float:
    if log_probability == -np.inf:
        raise AptuiError(f"No path of {len(samples)} states leads from a start to an end. Give more samples.")
    return float(log_probability)
