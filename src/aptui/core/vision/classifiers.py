"""Rules that say how much a colour belongs to an object.

Each is worked out once on a chart of the colours near the object's. A score runs from 0 to 1, and passes 0.5 at the
rule's boundary gradually, so that a pixel on the object's edge counts in part.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.vision.palette import Palette
from aptui.core.vision.spaces import Chroma, ColourSpace, Reals, brightness, chroma

Classifier = Literal["contrast", "thresholds", "histogram", "mahalanobis", "mixture"]

CHART_CELLS = 56
_REACH = 4.0  # in chart units: no colour further than this from the sample belongs, whatever the rest looks like
_SATURATION_UNIT, _HUE_UNIT = 0.13, 0.085  # shares of the object's saturation; light and blur change hue the least
_LEAST_UNIT = 0.008  # for objects that are nearly grey
_SENSOR_NOISE = 1.2  # levels of 255; it makes the chroma of dark pixels uncertain
_SHADING = 0.4  # the usual change in log brightness across an object
_BACKGROUND_ODDS = 10.0  # most of a picture is not the object
_KEPT_SHARE = 0.8  # of the sample is accepted even when much of the picture looks the same
_DARKEST = 20  # below this luma, a rule that ignores brightness would classify noise


@dataclass(frozen=True)
class Chart:
    """The plane of a colour space, centred on an object, with saturation along the real axis and hue across it."""

    space: ColourSpace
    centre: complex
    unit: complex
    half_width: float

    @classmethod
    def around(cls, inside: Palette, space: ColourSpace, tolerance: float = 1.0) -> Self:
        points = chroma(inside.colours, space)
        centre = complex(inside.shares @ points) or 1e-9
        unit = complex(_SATURATION_UNIT, _HUE_UNIT) * abs(centre) + complex(_LEAST_UNIT, _LEAST_UNIT)
        spread = abs(cls(space, centre, unit, 0).place(points)).max()
        return cls(space, centre, unit, float(spread) + 1.8 * _REACH * tolerance)

    @property
    def matrix(self) -> Floats:
        """The affine map, shape (2, 3), from the colour space's plane to the chart."""
        turn = self.centre / abs(self.centre)
        rows = np.array([[turn.real, turn.imag, -abs(self.centre)], [-turn.imag, turn.real, 0]])
        return np.asarray(rows / [[self.unit.real], [self.unit.imag]])

    @property
    def axis(self) -> Floats:
        return np.linspace(-self.half_width, self.half_width, CHART_CELLS)

    @property
    def cells(self) -> Chroma:
        return self.axis[None, :] + 1j * self.axis[:, None]

    def place(self, points: Chroma) -> Chroma:
        along, across = self.matrix @ [points.real, points.imag, np.ones(len(points))]
        return np.asarray(along + 1j * across)

    def locate(self, palette: Palette) -> Chroma:
        return self.place(chroma(palette.colours, self.space))


def score_chart(
    classifier: Classifier, chart: Chart, inside: Palette, outside: Palette, lumas: Floats, tolerance: float
) -> Floats:
    """The score of each cell of the chart at each luma, shape (lumas, CHART_CELLS, CHART_CELLS)."""
    if classifier == "contrast":
        return _contrast(chart, inside, outside, lumas, tolerance)
    distance = _DISTANCES[classifier](chart, chart.locate(inside), inside.shares)
    return np.asarray(_ramp(1 - distance / tolerance) * (lumas > _DARKEST)[:, None, None])


def _contrast(chart: Chart, inside: Palette, outside: Palette, lumas: Floats, tolerance: float) -> Floats:
    """A likelihood ratio of the object against the rest of the frame, whose boundary lies midway between them."""
    noise = _SENSOR_NOISE / lumas
    widths = np.hypot(1, noise / chart.unit.real) + 1j * np.hypot(1, noise / chart.unit.imag)
    own, rest = (
        _density(chart, chart.locate(palette), palette.shares * _shading(lumas, palette), widths)
        for palette in (inside, outside)
    )
    points = chart.locate(inside)
    levels = abs(lumas[:, None] - brightness(inside.colours)).argmin(axis=0)
    rows, columns = (abs(chart.axis[:, None] - part).argmin(axis=0) for part in (points.imag, points.real))
    ratios = (own / rest)[levels, rows, columns]
    odds = min(_BACKGROUND_ODDS, _quantile(ratios, inside.shares, 1 - _KEPT_SHARE) / 3)
    near, far = _deviations(own / own.max()), tolerance * _deviations(rest * odds / own.max())
    # A sample is often paler than the object can be, through blur or glare, and seldom the reverse.
    vivid = np.concatenate([points, points + _REACH / 2])
    reach = _deviations(_peak_density(chart, vivid, np.tile(inside.shares, 2))) / (_REACH * tolerance)
    return _ramp(np.minimum((far - near) / (far + near + 1e-9), 1 - reach))


def _ramp(margin: Floats) -> Floats:
    """From 1 at the object's colour, 0 at the boundary and -1 as far beyond, to a score that noise leaves at 1 or 0."""
    return np.clip(0.5 + 0.65 * margin, 0, 1)


def _shading(lumas: Floats, palette: Palette) -> Floats:
    """How likely each colour is to appear at each luma. The tails are heavy because shadows are deep."""
    change = np.log((lumas[:, None] + 8) / (brightness(palette.colours) + 8))
    return np.asarray((1 + (change / _SHADING) ** 2) ** -2.0)


def _density(chart: Chart, points: Chroma, weights: Floats, widths: Chroma) -> Floats:
    """A sum of Gaussians on the chart, once for each row of `weights` and its kernel's widths."""

    def kernels(centres: Reals, width: Reals) -> Floats:
        squares = (chart.axis[:, None] - centres) ** 2
        return np.asarray(np.exp(np.maximum(squares * (-0.5 / width**2)[:, None, None], -300)))

    across, along = kernels(points.imag, widths.imag), kernels(points.real, widths.real)
    return np.asarray((across * weights[:, None, :]) @ along.transpose(0, 2, 1))


def _peak_density(chart: Chart, points: Chroma, shares: Floats) -> Floats:
    density = _density(chart, points, shares[None], np.array([1 + 1j]))[0]
    return np.asarray(density / density.max())


def _deviations(density: Floats) -> Floats:
    """How many standard deviations from its peak of 1 a Gaussian has this density."""
    return np.asarray(np.sqrt(np.maximum(-2 * np.log(density + 1e-300), 0)))


def _quantile(values: Floats, shares: Floats, share: float) -> float:
    return float(np.quantile(values, share, weights=shares, method="inverted_cdf"))


# The thesis's classifiers look at the sample alone. Each gives every cell's distance, which is 1 at its boundary.


def _thresholds(chart: Chart, points: Chroma, shares: Floats) -> Floats:
    """A range on each of the space's own two channels, round the middle 90% of the sample."""

    def channels(places: Chroma) -> tuple[Floats, Floats]:
        turned = abs(chart.centre) + places.real * chart.unit.real + 1j * places.imag * chart.unit.imag
        if chart.space in ("hsv", "hsl"):
            return abs(turned), np.angle(turned) * abs(chart.centre)
        plane = turned * chart.centre / abs(chart.centre)
        if chart.space == "rg":
            return plane.real, (plane * np.exp(-2j * np.pi / 3)).real
        return plane.real, plane.imag

    distances = []
    for sampled, everywhere in zip(channels(points), channels(chart.cells), strict=True):
        low, high = (_quantile(sampled, shares, share) for share in (0.05, 0.95))
        distances.append(abs(everywhere - (low + high) / 2) / ((high - low) / 2 + 3 * chart.unit.imag))
    return np.asarray(np.maximum(*distances))


def _histogram(chart: Chart, points: Chroma, shares: Floats) -> Floats:
    """Back projection of a smoothed histogram, cut at 1% of its peak."""
    return _deviations(_peak_density(chart, points, shares)) / 3


def _mahalanobis(chart: Chart, points: Chroma, shares: Floats) -> Floats:
    """Three standard deviations of one Gaussian."""
    offsets = points - shares @ points
    pairs = np.array([offsets.real, offsets.imag])
    precision = np.linalg.inv((pairs * shares) @ pairs.T + np.eye(2))
    cells = chart.cells - shares @ points
    parts = np.array([cells.real, cells.imag])
    return np.asarray(np.sqrt(np.einsum("iyx,ij,jyx->yx", parts, precision, parts)) / 3)


def _mixture(chart: Chart, points: Chroma, shares: Floats) -> Floats:
    """Up to three Gaussians, by k-means and then expectation-maximisation, cut at 1% of their peak."""
    from sklearn.mixture import GaussianMixture

    drawn = np.repeat(points, np.ceil(shares * 500).astype(int))
    mixture = GaussianMixture(min(3, len(np.unique(drawn))), reg_covar=1.0, random_state=0)
    mixture.fit(np.column_stack([drawn.real, drawn.imag]))
    cells = chart.cells.ravel()
    logs = mixture.score_samples(np.column_stack([cells.real, cells.imag])).reshape(chart.cells.shape)
    return _deviations(np.exp(logs - logs.max())) / 3


_DISTANCES: dict[Classifier, Callable[[Chart, Chroma, Floats], Floats]] = {
    "thresholds": _thresholds,
    "histogram": _histogram,
    "mahalanobis": _mahalanobis,
    "mixture": _mixture,
}
