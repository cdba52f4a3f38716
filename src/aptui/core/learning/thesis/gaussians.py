"""The thesis's Gaussians: covering a take with them (3.6.3), and joining those that overlap (3.6.5 to 3.6.7)."""

from dataclasses import dataclass

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.learning.primitives import Run
from aptui.core.learning.states import moments
from aptui.core.sequences import distance_along

MOST_GAUSSIANS = 2000
"""Each is compared with all the others. The thesis's own models have 15 and 28."""


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A `mean` (D,) and `covariance` (D, D), and the number of samples that they come from."""

    mean: Floats
    covariance: Floats
    samples: float


def cover(positions: Floats, length: float, tail: float, noise: float) -> list[Gaussian]:
    """A Gaussian for each stretch of `positions` (n, D) with an arc length just over `length`.

    `tail` and `noise` are in lengths, as in `ThesisParameters`.
    """
    along = distance_along(positions)
    firsts = [0]
    while (first := int(np.searchsorted(along, along[firsts[-1]] + length, side="right"))) < len(along):
        firsts.append(first)
    if len(firsts) > 1 and along[-1] - along[firsts[-1]] < tail * length:
        firsts.pop()
    stretch = np.searchsorted(firsts, np.arange(len(along)), side="right") - 1
    sizes, means, covariances = moments(positions, stretch, len(firsts))
    covariances *= (sizes / np.maximum(sizes - 1, 1))[:, None, None]
    covariances += (noise * length) ** 2 * np.eye(positions.shape[1])
    return list(map(Gaussian, means, covariances, sizes.tolist()))


def divergences(one: Gaussian, means: Floats, covariances: Floats) -> Floats:
    """The symmetric Kullback-Leibler divergence (3.63) from each of S others. The determinants cancel."""
    precision, precisions, offsets = np.linalg.inv(one.covariance), np.linalg.inv(covariances), means - one.mean
    traces = (precisions * one.covariance + precision * covariances).sum(axis=(1, 2))
    distances = np.einsum("si,sij,sj->s", offsets, precisions + precision, offsets)
    return np.asarray((traces + distances - 2 * len(one.mean)) / 4)


def join(first: Gaussian, second: Gaussian) -> Gaussian:
    """Covariance intersection (3.64 and 3.65), weighted by samples so that early takes do not fade."""
    samples = first.samples + second.samples
    a, b = (np.linalg.inv(each.covariance) * (each.samples / samples) for each in (first, second))
    covariance = np.linalg.inv(a + b)
    return Gaussian(covariance @ (a @ first.mean + b @ second.mean), covariance, samples)


class JoinedGaussians:
    """The states of the joined model, as takes are added one by one."""

    def __init__(self, dimensions: int, divergence: float, separate_starts: bool) -> None:
        self.means: Floats = np.empty((0, dimensions))
        self.covariances: Floats = np.empty((0, dimensions, dimensions))
        self._samples: list[float] = []
        self._initial: list[bool] = []
        self._divergence, self._separate_starts = divergence, separate_starts

    def add(self, gaussians: list[Gaussian]) -> Run:
        """Join or append one take's Gaussians, and return the state that each became.

        The first take is joined with itself. A later one is compared with the model as it was before that take.
        """
        initial = [self._separate_starts and index == 0 for index in range(len(gaussians))]
        if not self._samples:
            return tuple(self._put(*each, self._overlapping(*each)) for each in zip(gaussians, initial, strict=True))
        return tuple(map(self._put, gaussians, initial, list(map(self._overlapping, gaussians, initial))))

    def _overlapping(self, gaussian: Gaussian, initial: bool) -> int | None:
        apart = np.where(np.equal(self._initial, initial), divergences(gaussian, self.means, self.covariances), np.inf)
        return int(apart.argmin()) if apart.min(initial=np.inf) < self._divergence else None

    def _put(self, gaussian: Gaussian, initial: bool, state: int | None) -> int:
        if state is not None:
            both = join(Gaussian(self.means[state], self.covariances[state], self._samples[state]), gaussian)
            self.means[state], self.covariances[state], self._samples[state] = both.mean, both.covariance, both.samples
            return state
        if len(self.means) == MOST_GAUSSIANS:
            raise AptuiError(
                f"The model would have over {MOST_GAUSSIANS:,} states. Raise the length or the divergence."
            )
        self.means = np.concatenate([self.means, [gaussian.mean]])
        self.covariances = np.concatenate([self.covariances, [gaussian.covariance]])
        self._samples.append(gaussian.samples)
        self._initial.append(initial)
        return len(self.means) - 1
