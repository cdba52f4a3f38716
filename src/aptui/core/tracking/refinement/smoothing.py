"""The smooth path that best explains measurements taken at any times.

The model is a Kalman smoother's, with white noise in the jerk. The path is a cubic B-spline with a knot every frame,
so the whole forward and backward pass is one banded Cholesky solve. The noise of the measurements, and that of the
jerk at each moment, are found from the data by Fellner-Schall updates of the marginal likelihood: a rest is smoothed
hard, and a bounce hardly at all.
"""

from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import polynomial

from aptui.core.arrays import Floats, Ints

_BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6  # powers by coefficients
_JERK = np.array([-1.0, 3.0, -3.0, 1.0])
_SLOPE = np.array([[-1.0, 1.0, 0.0, 0.0], [0.0, -1.0, 1.0, 0.0], [0.0, 0.0, -1.0, 1.0]])
_ROUNDS = 10
_REWEIGHED_ROUNDS = (0, 5, 8)  # the costly part; outliers are judged late, once a bounce no longer looks like one
_AGILITY_RANGE = (1e-6, 1e8)  # the jerk's variance over a measurement's: from a mean of 30 frames to no smoothing
_NEIGHBOURS = np.hanning(11)[1:-1] / np.hanning(11).sum()  # the knots over which the jerk's variance is pooled
_FIRST_AGILITY = 100.0  # too little smoothing at first, or a bounce would pass for noise
_SHARED_CAUTION = 0.9  # a detector that overstates its small errors is taken to overstate large ones nearly as much
_BLIND = 0.05  # of an ordinary measurement, below which a piece is part of a gap
_STIFFNESS = 1e-7  # a trace of a penalty on speed, which settles a stretch of only one or two frames
_LEAST_NOISE = 0.2  # of what the measurements claim
_OUTLIER = 4.0  # standard errors, beyond which a measurement's pull stops growing


@dataclass(frozen=True, eq=False)
class Measurements:
    """Linear measurements of a position: `design @ position = values`, scaled to about unit noise.

    Shapes are (n,) for `times`, in any order, (n, k, d) for `design` and (n, k) for `values`.
    """

    times: Floats
    design: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Positions and their derivatives, shape (n, d), and the root of each position's total variance, shape (n,)."""

    positions: Floats
    velocities: Floats
    accelerations: Floats
    sigmas: Floats


class _Knots:
    """Even knots over each span, numbered in one sequence so that one solve serves all spans."""

    def __init__(self, spans: Floats, step: float) -> None:
        self.spans, self.step = spans, step
        self.pieces = ((spans[:, 1] - spans[:, 0]) / step).astype(np.int64) + 1
        self.firsts = np.cumsum(self.pieces + 3) - self.pieces - 3
        self.count = int((self.pieces + 3).sum())
        self.joined = np.ones(self.count - 3)  # zero for four coefficients that lie in two spans
        self.joined[(self.firsts[1:, None] - [1, 2, 3]).ravel()] = 0

    def span_of(self, times: Floats) -> Ints:
        return np.searchsorted((self.spans[1:, 0] + self.spans[:-1, 1]) / 2, times)

    def locate(self, times: Floats) -> tuple[Ints, Floats]:
        """The first of the four coefficients at each time, and how far along its piece the time lies."""
        span = self.span_of(times)
        place = (times - self.spans[span, 0]) / self.step
        piece = np.clip(place.astype(np.int64), 0, self.pieces[span] - 1)
        return self.firsts[span] + piece, place - piece


def smooth(measurements: Measurements, spans: Floats, step: float, times: Floats) -> Smoothed:
    """The path at `times`, which lie within `spans`.

    `spans`, shape (m, 2), are the starts and ends of stretches that know nothing of each other. Measurements outside
    them are ignored, and those inside must fix at least one position in each. `step` is the frame interval.
    """
    knots = _Knots(spans, step)
    start, end = spans[knots.span_of(measurements.times)].T
    inside = (measurements.times >= start) & (measurements.times <= end)
    design, values = measurements.design[inside], measurements.values[inside]
    # Far from the origin, as in map coordinates, the solve would lose its digits.
    origin = np.linalg.lstsq(design.reshape(-1, design.shape[2]), values.ravel())[0]
    coefficients, band = _fit(knots, Measurements(measurements.times[inside], design, values - design @ origin))
    first, along = knots.locate(times)
    position, velocity, acceleration = (
        _evaluate(coefficients, first, _weights(along, order)) / step**order for order in range(3)
    )
    return Smoothed(position + origin, velocity, acceleration, _sigmas(band, knots, first + along))


def _weights(along: Floats, derivative: int = 0) -> Floats:
    return cast(Floats, polynomial.polyval(along, polynomial.polyder(_BASIS, derivative)).T)


def _evaluate(coefficients: Floats, first: Ints, weights: Floats) -> Floats:
    return cast(Floats, sum(weights[:, [k]] * coefficients[first + k] for k in range(4)))


def _fit(knots: _Knots, measurements: Measurements) -> tuple[Floats, Floats]:
    """The spline's coefficients, shape (knots, d), and their precision matrix as a lower band."""
    from scipy.linalg import cho_solve_banded, cholesky_banded

    design, values = measurements.design, measurements.values
    first, along = knots.locate(measurements.times)
    weights, dimensions = _weights(along), design.shape[2]
    information, pull = design.transpose(0, 2, 1) @ design, np.einsum("nkd,nk->nd", design, values)
    strengths = _strengths(knots, first, information)
    typical = float(np.median(strengths[strengths[:, -1] > 0, -1]))
    slack = _penalty(knots.joined * _STIFFNESS * typical, _SLOPE.T @ _SLOPE, dimensions)
    agility, trust, noise = np.full(knots.count - 3, _FIRST_AGILITY / typical), np.ones(len(first)), 1.0
    # The noise that is found applies to ordinary measurements. One that owns to a far larger error is not made worse.
    claims = np.trace(information, axis1=1, axis2=2)
    ordinary = np.minimum(1, claims / np.median(claims))
    # Nothing says where in a gap the jerk came, so all its pieces share one variance, which gives the least jerk.
    blind = np.bincount(first, ordinary, knots.count - 3) < _BLIND
    groups = np.append(0, np.cumsum(~(blind[1:] & blind[:-1])))
    for turn in range(_ROUNDS):
        if turn in _REWEIGHED_ROUNDS:
            band, target = _normal_equations(knots, first, weights, information, pull, trust)
        precision = band + slack + _penalty(knots.joined / agility, np.outer(_JERK, _JERK), dimensions)
        factor = cholesky_banded(precision, lower=True, check_finite=False)
        coefficients = cho_solve_banded((factor, True), target, check_finite=False).reshape(-1, dimensions)

        errors = ((np.einsum("nkd,nd->nk", design, _evaluate(coefficients, first, weights)) - values) ** 2).sum(axis=1)
        relative = noise / (1 + (noise - 1) * (ordinary if noise > 1 else np.maximum(ordinary, _SHARED_CAUTION)))
        errors *= relative
        freedom = knots.joined * np.interp(np.log(agility[:, None] * strengths + 1e-300), *_freedom_table()).sum(axis=1)
        spare = values.size - freedom.sum() - 3 * dimensions * len(knots.spans)
        if spare > 1:
            capped = np.minimum(errors, 2 * _OUTLIER**2 * (np.median(errors) + _LEAST_NOISE**2))
            noise = max(float(capped.sum()) / spare, _LEAST_NOISE**2)
        trust = relative / np.maximum(1, errors / (noise * _OUTLIER**2))
        jerks = knots.joined * (np.diff(coefficients, 3, axis=0) ** 2).sum(axis=1)
        agility = (_pooled(jerks) / noise + 1e-6 * agility) / (_pooled(freedom) + 1e-6)
        agility = (np.bincount(groups, agility) / np.bincount(groups))[groups]
        agility = np.clip(agility * typical, *_AGILITY_RANGE) / typical
    return coefficients, precision / noise


def _pooled(values: Floats) -> Floats:
    reach = len(_NEIGHBOURS) // 2
    return np.convolve(values, _NEIGHBOURS)[reach:-reach]


def _strengths(knots: _Knots, first: Ints, information: Floats) -> Floats:
    """How well the position is measured round each piece, along its principal axes: shape (pieces, d)."""
    entries = information.reshape(len(first), -1).T
    local = np.array([_pooled(np.bincount(first, entry, knots.count - 3).astype(np.float64)) for entry in entries])
    return cast(Floats, np.abs(np.linalg.eigvalsh(local.T.reshape(-1, *information.shape[1:]))))


@cache
def _freedom_table() -> tuple[Floats, Floats]:
    """The degrees of freedom that a steady smoother spends on a knot, against the log of its signal-to-noise ratio."""
    ratios, frequencies = np.linspace(-30, 16, 93), (np.arange(400) + 0.5) * np.pi / 400
    gains = np.exp(ratios)[:, None] * ((2 + np.cos(frequencies)) / 3) ** 2
    return ratios, (gains / (gains + (2 * np.sin(frequencies / 2)) ** 6)).mean(axis=1)


def _normal_equations(
    knots: _Knots, first: Ints, weights: Floats, information: Floats, pull: Floats, trust: Floats
) -> tuple[Floats, Floats]:
    from scipy.sparse import csc_array

    count, dimensions = pull.shape

    def spread(shares: Floats, columns: Floats) -> Floats:
        """Sum each measurement's columns into the knots from its first, in the given shares."""
        width = shares.shape[1]
        rows, starts = (first[:, None] + np.arange(width)).ravel(), np.arange(count + 1) * width
        return cast(
            Floats, csc_array(((shares * trust[:, None]).ravel(), rows, starts), (knots.count, count)) @ columns
        )

    band = np.zeros((4 * dimensions, knots.count, dimensions))
    for lag in range(4):
        blocks = spread(weights[:, : 4 - lag] * weights[:, lag:], information.reshape(count, -1))
        for row, column in np.ndindex(dimensions, dimensions):
            if (diagonal := lag * dimensions + row - column) >= 0:
                band[diagonal, :, column] = blocks[:, row * dimensions + column]
    return band.reshape(4 * dimensions, -1), spread(weights, pull).ravel()


def _penalty(strengths: Floats, form: Floats, dimensions: int) -> Floats:
    """The lower band of a quadratic form in each piece's four coefficients, alike on every axis."""
    band = np.zeros((4 * dimensions, (len(strengths) + 3) * dimensions))
    for lag in range(4):
        diagonal = np.convolve(strengths, np.diagonal(form, lag))
        band[lag * dimensions, : len(diagonal) * dimensions] = np.repeat(diagonal, dimensions)
    return band


def _sigmas(band: Floats, knots: _Knots, places: Floats) -> Floats:
    """The position's standard error at places counted in knots.

    Three coefficients part the earlier ones from the later, so their precision is what a forward and a backward
    factorisation each leave of it, less what both counted. It is worked out at every second knot.
    """
    from scipy.linalg import cholesky_banded

    dimensions = len(band) // 4
    width = 3 * dimensions
    wanted = np.unique(np.concatenate([np.flatnonzero(knots.joined)[::2], knots.firsts, knots.firsts + knots.pieces]))
    rows, columns = np.tril_indices(width)

    def blocks(lower_band: Floats, starts: Ints) -> Floats:
        dense = np.zeros((len(starts), width, width))
        dense[:, rows, columns] = sliding_window_view(lower_band, width, axis=1)[
            rows - columns, starts[:, None], columns
        ]
        return dense

    backward_band = np.array([np.roll(diagonal[::-1], -lag) for lag, diagonal in enumerate(band)])
    factors = [cholesky_banded(matrix, lower=True, check_finite=False) for matrix in (band, backward_band)]
    mix, variances = np.kron(_BASIS[0, :3, None], np.eye(dimensions)), []
    for starts in np.array_split(wanted * dimensions, 1 + len(wanted) // 2000):  # in parts, to bound the memory
        own, forward = blocks(band, starts), blocks(factors[0], starts)
        backward = blocks(factors[1], band.shape[1] - width - starts)[:, ::-1]
        own += np.tril(own, -1).transpose(0, 2, 1)
        precision = forward @ forward.transpose(0, 2, 1) + backward @ backward.transpose(0, 2, 1) - own
        variances.append((np.linalg.solve(precision, mix) * mix).sum(axis=(1, 2)))
    return cast(Floats, np.sqrt(np.interp(places, wanted, np.abs(np.concatenate(variances)))))
