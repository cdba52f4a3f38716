"""How far the cameras' clocks are apart, found from the motion that they share.

Two rays to one object meet only if they are from one instant, so the right offset leaves the least epipolar error.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.rig import Camera
from aptui.core.geometry.traces import Trace
from aptui.core.geometry.triangulation import epipolar_misses

USUAL_REACH = 1.0
"""Seconds each way that are always searched."""
LONGEST_REACH = 60.0
"""Seconds each way that are searched when nothing within the usual reach fits well."""

_FEWEST_PAIRS = 12
_SEARCH_SAMPLES = 120  # of each object: enough to find the offset to a frame
_POLISH_SAMPLES = 3000
_MOST_REFERENCES = 4
_DIPS = 4
_LEAST_OVERLAP = 0.4  # of the longest; a shorter one may fit by chance
_GOOD_FIT = 0.25  # pixels of scatter, below which no wider search could do clearly better
_CLEARLY_BETTER = 0.6  # an offset that is further away must shrink the scatter to this share
_SIGNIFICANT = 3.0  # standard errors
_NOISE_FLOOR = 0.02  # pixels; compression freezes a resting object, which is not precision
_DRIFT_SHOWS_AFTER = 30.0  # seconds, in which quartz clocks part by about a millisecond


@dataclass(frozen=True)
class Clock:
    """Turns a camera's times into the first camera's: `time + offset + drift * time`.

    `error` is the standard error of the offset in seconds, or None if the motion could not show it.
    """

    offset: float = 0.0
    drift: float = 0.0
    error: float | None = None

    def convert(self, times: Floats) -> Floats:
        return times + self.offset + self.drift * times

    def applied(self, trace: Trace) -> Trace:
        return replace(trace, times=self.convert(trace.times))

    def then(self, correction: "Clock") -> "Clock":
        """This conversion followed by another."""
        stretch = 1 + correction.drift
        return Clock(self.offset * stretch + correction.offset, (1 + self.drift) * stretch - 1, correction.error)


def on_one_clock(clocks: Sequence[Clock], traces: Sequence[Sequence[Trace]]) -> list[list[Trace]]:
    """`traces[object][camera]` in the first camera's time."""
    return [list(map(Clock.applied, clocks, row)) for row in traces]


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two cameras, and each object's trace in both."""

    first: Camera
    second: Camera
    traces: Sequence[tuple[Trace, Trace]]

    def thinned(self, most: int) -> "Pairing":
        return replace(self, traces=[(first, second.thinned(most)) for first, second in self.traces])

    def moving(self, most: int) -> "Pairing":
        """Detections spread evenly along the second camera's paths, since a rest says nothing of time."""
        return replace(self, traces=[(first, _along_path(second, most)) for first, second in self.traces])

    @property
    def times(self) -> Floats:
        """Of the second camera's detections, object after object."""
        return np.concatenate([second.times for _, second in self.traces])

    @property
    def interval(self) -> float:
        return self.traces[0][0].interval

    def misses(self, offsets: Floats | float = 0.0, drift: float = 0.0) -> Floats:
        """The epipolar error at each of `times`, for each offset: shape (*offsets.shape, n), NaN where unpaired."""
        shifts = np.asarray(offsets)[..., None]
        misses = [
            epipolar_misses(self.first, self.second, first.at(second.times * (1 + drift) + shifts), second.points)
            for first, second in self.traces
        ]
        return np.concatenate(misses, axis=-1)


def _along_path(trace: Trace, most: int) -> Trace:
    if len(trace) < 2 * _FEWEST_PAIRS:
        return trace
    speeds = np.linalg.norm(trace.velocities, axis=1)
    covered = np.cumsum(np.minimum(speeds, np.quantile(speeds, 0.98)))
    return trace.select(np.unique(np.searchsorted(covered, np.linspace(0, covered[-1], most))))


def estimate_clocks(
    cameras: Sequence[Camera], traces: Sequence[Sequence[Trace]], reach: float = LONGEST_REACH
) -> list[Clock]:
    """Each camera's clock, from `traces[object][camera]`: the surest that the cameras before it give."""
    clocks = [Clock(error=0.0)]
    for index in range(1, len(cameras)):
        found = []
        for other, known in list(enumerate(clocks))[:_MOST_REFERENCES]:
            if known.error is not None and traces:
                pairs = [(known.applied(row[other]), row[index]) for row in traces]
                clock = estimate_clock(Pairing(cameras[other], cameras[index], pairs), reach)
                if clock.error is not None:
                    found.append(replace(clock, error=float(np.hypot(clock.error, known.error))))
        clocks.append(min(found, key=lambda clock: clock.error or 0, default=Clock()))
    return clocks


def estimate_clock(pairing: Pairing, reach: float = LONGEST_REACH) -> Clock:
    """The second camera's clock. Its timestamps are kept unless the motion clearly speaks against them."""
    few, many = pairing.moving(_SEARCH_SAMPLES), pairing.thinned(_POLISH_SAMPLES)
    near, scatter = _search(few, USUAL_REACH)
    if scatter > _GOOD_FIT and reach > USUAL_REACH:
        far, far_scatter = _search(few, reach)
        if far_scatter < _CLEARLY_BETTER**2 * scatter and (clock := _polish(many, far)).error is not None:
            return clock
    return _polish(many, near)


def _scatters(misses: Floats) -> Floats:
    """Each row's geometric mean distance from its median, which outliers hardly move. A constant error is the rig's."""
    counts = np.isfinite(misses).sum(axis=1)
    centres = np.sort(misses, axis=1)[np.arange(len(misses)), counts // 2]
    logs = np.nansum(np.log(np.abs(misses - centres[:, None]) + _NOISE_FLOOR), axis=1)
    return np.where(counts >= _FEWEST_PAIRS, np.exp(logs / np.maximum(counts, 1)), np.inf)


def _search(pairing: Pairing, reach: float) -> tuple[float, float]:
    """The best offset to an eighth of a frame, and its scatter."""
    ends = [a.times[[0, -1]] - b.times[[-1, 0]] for a, b in pairing.traces if len(a) and len(b)]
    if not ends:
        return 0.0, np.inf
    steps = int(min(reach, np.abs(ends).max()) / pairing.interval)
    offsets = pairing.interval * np.arange(-steps, steps + 1)
    misses = np.concatenate([pairing.misses(part) for part in np.array_split(offsets, 1 + steps // 100)])
    overlaps = np.isfinite(misses).sum(axis=1)
    scatters = np.where(overlaps >= _LEAST_OVERLAP * overlaps.max(), _scatters(misses), np.inf)
    # The true offset may lie between two frames, so the timestamps and the best few dips are all looked at closely.
    padded = np.pad(scatters, 1, constant_values=np.inf)
    dips = np.flatnonzero((scatters <= padded[:-2]) & (scatters < padded[2:]))
    centres = np.append(0, offsets[dips[np.argsort(scatters[dips])[:_DIPS]]])
    close = centres[:, None] + pairing.interval * np.arange(-5, 6) / 8
    scatters = _scatters(pairing.misses(close.ravel())).reshape(close.shape)
    # Of repeated motions the nearest is taken, and a leap from the timestamps must be worth it.
    handicaps = np.where(centres == 0, _CLEARLY_BETTER, 1 + np.log1p(np.abs(centres)) / 4)
    best = np.argmin(scatters * handicaps[:, None])
    return float(close.flat[best]), float(scatters.flat[best])


def _polish(pairing: Pairing, offset: float) -> Clock:
    """Robust Gauss-Newton steps on the offset, the drift and a constant error of the rig."""
    times, step, drift = pairing.times, pairing.interval, 0.0
    if len(times) < _FEWEST_PAIRS:
        return Clock()
    middle, drifts = float(times.mean()), np.ptp(times) > _DRIFT_SHOWS_AFTER
    sigmas = np.concatenate([np.hypot(a.column_at(a.sigmas, b.times + offset), b.sigmas) for a, b in pairing.traces])
    for _ in range(8):
        early, misses, late = pairing.misses(offset - drift * middle + step * np.array([-1, 0, 1]), drift)
        used = np.isfinite(early + misses + late)
        if used.sum() < _FEWEST_PAIRS:
            return Clock()
        slopes = (late - early)[used] / (2 * step)
        columns = [np.ones_like(slopes), slopes] + ([slopes * (times[used] - middle)] if drifts else [])
        change, errors = _regress(np.column_stack(columns), -misses[used], sigmas[used])
        offset += float(np.clip(change[1], -step, step))
        drift += float(change[2]) if drifts else 0.0
        if abs(change[1]) < 0.1 * errors[1]:
            break
    # Slopes that are only noise would give a confident offset of zero.
    moves = np.std(slopes) * step > 1.5 * np.median(np.abs(np.diff(misses[used]))) + _NOISE_FLOOR
    if not moves or errors[1] > max(step / 2, abs(offset) / (2 * _SIGNIFICANT)):
        return Clock()
    drift = drift if drifts and abs(drift) > _SIGNIFICANT * errors[2] else 0.0
    if not drift and abs(offset) < _SIGNIFICANT * errors[1]:
        return Clock(error=float(errors[1]))
    return Clock(offset - drift * middle, drift, float(errors[1]))


def _regress(design: Floats, values: Floats, sigmas: Floats) -> tuple[Floats, Floats]:
    """Coefficients under Cauchy weights, the first being a constant, and their standard errors."""
    residuals = (values - np.median(values)) / sigmas
    design = design / sigmas[:, None]
    for _ in range(4):
        scale = 5 * np.median(np.abs(residuals)) + _NOISE_FLOOR / np.median(sigmas)
        weighted = design / (1 + (residuals / scale) ** 2)[:, None]
        inverse = np.linalg.pinv(weighted.T @ design, hermitian=True)
        coefficients = inverse @ weighted.T @ (values / sigmas)
        residuals = values / sigmas - design @ coefficients
    # Errors of real rigs last for many frames, which both the blocks and `lasting` allow for.
    block = max(2, int(np.sqrt(len(values))))
    influence = np.add.reduceat(weighted * residuals[:, None], np.arange(0, len(values), block)) @ inverse
    typical = np.clip(residuals, -scale, scale)
    lasting = max(1.0, 4 * np.mean(typical**2) / (np.mean(np.diff(typical) ** 2) + 1e-12) - 1)
    floor = np.diag(inverse) * np.mean(typical**2) * lasting
    return coefficients, np.sqrt(np.maximum(2 * (influence**2).sum(axis=0), floor))
