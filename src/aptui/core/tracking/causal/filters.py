"""Motion filters that predict where an object will be in one camera. Points are complex: x + iy, in pixels.

They only steer the search and keep identities apart; what is reported is always the measurement. Noise is stated in
picture widths and seconds, so that no setting depends on the resolution or the frame rate.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from aptui.core.vision.objects import MotionFilter

_FIRST_SPEED, _FIRST_ACCELERATION = 0.6, 4.0  # standard deviations for an object that has just been found
_MODEL_SECONDS = 0.3  # how long one kind of motion usually lasts
_NEGLIGIBLE = 1e-3
_PARTICLES = 400


class Filter(Protocol):
    """Each frame calls `predict`, then `surprise` for each candidate, then `correct` if the object was seen."""

    @property
    def velocity(self) -> complex:
        """Pixels a second, at the last correction."""

    def predict(self, elapsed: float) -> tuple[complex, float]:
        """The position `elapsed` seconds after the last correction, and its standard deviation on each axis."""

    def surprise(self, point: complex, sigma: float) -> float:
        """Minus the log of the predicted density, per square pixel, of a measurement with that standard error."""

    def correct(self, point: complex, sigma: float) -> None:
        """Take in a measurement at the time last predicted."""


class MotionModel(NamedTuple):
    """White noise densities that drive velocity and acceleration, and how much of the time the model holds."""

    velocity_noise: float
    acceleration_noise: float
    accelerates: bool
    share: float = 1.0


_CONSTANT_VELOCITY = (MotionModel(1.0, 0.0, accelerates=False),)
_CONSTANT_ACCELERATION = (MotionModel(0.0, 300.0, accelerates=True),)
_MIXTURE = (
    MotionModel(0.002, 0.0, accelerates=False, share=0.3),  # at rest or gliding
    MotionModel(0.0, 60.0, accelerates=True, share=0.68),  # carried or in flight
    MotionModel(50.0, 0.0, accelerates=True, share=0.02),  # struck or bouncing
)


def start_filter(kind: MotionFilter, position: complex, sigma: float, picture_width: float) -> Filter:
    """A filter for an object just seen at `position`, whose velocity is unknown."""
    if kind == "particles":
        return ParticleFilter(position, sigma, picture_width)
    models = {"velocity": _CONSTANT_VELOCITY, "acceleration": _CONSTANT_ACCELERATION, "mixture": _MIXTURE}[kind]
    return KalmanMixture(models, position, sigma, picture_width)


class KalmanMixture:
    """A Kalman filter for each motion model, merged to one Gaussian after each measurement (first-order generalised
    pseudo-Bayes). With one model it is the plain Kalman filter.

    The state is position, velocity and acceleration. Both axes share one covariance, written out as six numbers
    because this runs on every frame and arrays of nine would cost ten times as much.
    """

    def __init__(self, models: tuple[MotionModel, ...], position: complex, sigma: float, picture_width: float) -> None:
        scale = picture_width**2
        self._models = [(push * scale, jerk * scale, turns, share) for push, jerk, turns, share in models]
        self._weights = [model.share for model in models]
        self._mean = position, 0j, 0j
        self._covariance = sigma**2, 0.0, 0.0, _FIRST_SPEED**2 * scale, 0.0, _FIRST_ACCELERATION**2 * scale
        self._predictions: list[tuple[float, complex, float, complex, complex, float, float, float, float, float]] = []
        self.predict(0.0)

    @property
    def velocity(self) -> complex:
        return self._mean[1]

    def predict(self, elapsed: float) -> tuple[complex, float]:
        t, half = elapsed, elapsed * elapsed / 2
        t3, t4, t5 = t * t * t / 3, half * half / 2, t * half * half / 5
        (p, v, a), (pp, pv, pa, vv, va, aa) = self._mean, self._covariance
        p, pp, pv, pa = p + v * t, pp + t * (2 * pv + t * vv), pv + t * vv, pa + t * va
        gliding = p, pp, v, 0j, pv, 0.0, vv, 0.0, 0.0
        pp += half * (2 * pa + half * aa)
        pv, pa = pv + half * va + t * (pa + half * aa), pa + half * aa
        accelerating = p + a * half, pp, v + a * t, a, pv, pa, vv + t * (2 * va + t * aa), va + t * aa, aa
        kept = math.exp(-t / _MODEL_SECONDS)
        self._predictions = predictions = []
        expected, variance = 0j, 0.0
        for index, (push, jerk, accelerates, share) in enumerate(self._models):
            p, pp, v, a, pv, pa, vv, va, aa = accelerating if accelerates else gliding
            if push:
                pp, pv, vv = pp + push * t3, pv + push * half, vv + push * t
            if jerk:
                pp, pv, pa = pp + jerk * t5, pv + jerk * t4, pa + jerk * t3 / 2
                vv, va, aa = vv + jerk * t3, va + jerk * half, aa + jerk * t
            weight = share + kept * (self._weights[index] - share)
            predictions.append((weight, p, pp, v, a, pv, pa, vv, va, aa))
            expected += weight * p
            variance += weight * pp
        return expected, math.sqrt(variance)

    def surprise(self, point: complex, sigma: float) -> float:
        return -math.log(sum(self._likelihoods(point, sigma * sigma)) / math.tau)

    def correct(self, point: complex, sigma: float) -> None:
        noise = sigma * sigma
        self._weights = weights = self._likelihoods(point, noise)
        total = sum(weights)
        mp = mv = ma = 0j
        cpp = cpv = cpa = cvv = cva = caa = merged = 0.0
        for index, (_, p, pp, v, a, pv, pa, vv, va, aa) in enumerate(self._predictions):
            weights[index] = weight = weights[index] / total
            if weight < _NEGLIGIBLE:
                continue
            inverse = 1 / (pp + noise)
            step, left = (point - p) * inverse, noise * inverse
            dp, dv, da = p + pp * step - mp, v + pv * step - mv, a + pa * step - ma
            cpp, cpv, cpa = cpp + weight * pp * left, cpv + weight * pv * left, cpa + weight * pa * left
            cvv += weight * (vv - pv * pv * inverse)
            cva += weight * (va - pv * pa * inverse)
            caa += weight * (aa - pa * pa * inverse)
            share = weight / (merged + weight)
            mp, mv, ma = mp + share * dp, mv + share * dv, ma + share * da
            if merged:
                # The models' disagreement widens the merged Gaussian; they hardly disagree on the position.
                gap = merged * share / 2
                cpp, cvv, caa = cpp + gap * abs(dp) ** 2, cvv + gap * abs(dv) ** 2, caa + gap * abs(da) ** 2
                cva += gap * (dv * da.conjugate()).real
            merged += weight
        self._mean, self._covariance = (mp, mv, ma), (cpp, cpv, cpa, cvv, cva, caa)

    def _likelihoods(self, point: complex, noise: float) -> list[float]:
        return [
            each[0] * math.exp(-0.5 * abs(point - each[1]) ** 2 / (total := each[2] + noise)) / total
            + 1e-300 * total  # beyond every model's reach, the loosest takes over
            for each in self._predictions
        ]


class ParticleFilter:
    """CONDENSATION (Isard and Blake): select, predict, measure. Particles have a position and a velocity.

    Their noise has heavy tails, and a few turn round at each step, so a rebound is expected and not merely survived.
    """

    _PUSHES, _PUSH_SHARES = (0.01, 0.5, 10.0), (0.3, 0.6, 0.1)
    _REBOUNDS_A_SECOND = 3.0

    def __init__(self, position: complex, sigma: float, picture_width: float) -> None:
        self._random, self._width = np.random.default_rng(0), picture_width
        self._positions = position + sigma * self._noise()
        self._velocities = _FIRST_SPEED * picture_width * self._noise()
        self._pushes = np.repeat(self._PUSHES, np.rint(np.multiply(self._PUSH_SHARES, _PARTICLES)).astype(int))
        self._ahead, self._ahead_velocities = self._positions, self._velocities
        self._kernels, self._elapsed = np.ones(_PARTICLES), 1.0

    def _noise(self) -> np.typing.NDArray[np.complex128]:
        return self._random.standard_normal(2 * _PARTICLES).view(np.complex128)

    @property
    def velocity(self) -> complex:
        return complex(self._velocities.mean())

    def predict(self, elapsed: float) -> tuple[complex, float]:
        velocities = self._velocities.copy()
        turned = self._random.random(_PARTICLES) < min(0.3, self._REBOUNDS_A_SECOND * elapsed)
        velocities[turned] *= np.exp(1j * self._random.uniform(0, math.tau, turned.sum()))
        deviations = self._width * np.sqrt(self._pushes * elapsed)
        kicks = deviations * self._noise()
        self._ahead = self._positions + (velocities + kicks / 2) * elapsed
        self._ahead_velocities, self._elapsed = velocities + kicks, elapsed
        # Each particle stands for a small Gaussian, or a precise measurement would fall between them all.
        self._kernels = (deviations * elapsed) ** 2 / 12 + self._ahead.var() / _PARTICLES
        return complex(self._ahead[~turned].mean()), math.sqrt(self._ahead.var() / 2)

    def _likelihoods(self, point: complex, sigma: float) -> np.typing.NDArray[np.float64]:
        variances = self._kernels + sigma * sigma
        squares = abs(self._ahead - point) ** 2
        return np.asarray(np.exp(-0.5 * squares / variances) / variances + 1e-200 / (1 + squares))

    def surprise(self, point: complex, sigma: float) -> float:
        return -math.log(self._likelihoods(point, sigma).mean() / math.tau)

    def correct(self, point: complex, sigma: float) -> None:
        totals = self._likelihoods(point, sigma).cumsum()
        marks = (self._random.permutation(_PARTICLES) + 0.5) * (totals[-1] / _PARTICLES)
        chosen = totals.searchsorted(marks)
        shifts = (point - self._ahead[chosen]) * self._kernels[chosen] / (self._kernels[chosen] + sigma * sigma)
        self._positions = self._ahead[chosen] + shifts
        self._velocities = self._ahead_velocities[chosen] + shifts / self._elapsed
