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
_GOOD_FIT = 0.5  # pixels of scatter, below which no wider search could do clearly better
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


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two cameras, and each object's trace in both."""

    first: Camera
    second: Camera
    traces: Sequence[tuple[Trace, Trace]]

    def thinned(self, most: int) -> "Pairing":
        return replace(self, traces=[(first, second.thinned(most)) for first, second in self.traces])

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


def estimate_clocks(cameras: Sequence[Camera], traces: Sequence[Sequence[Trace]]) -> list[Clock]:
    """Each camera's clock, from `traces[object][camera]`. A camera is set by the first earlier one that can tell."""
    clocks = [Clock(error=0.0)]
    for index in range(1, len(cameras)):
        found = (
            estimate_clock(
                Pairing(cameras[other], cameras[index], [(known.applied(t[other]), t[index]) for t in traces])
            )
            for other, known in enumerate(clocks)
            if known.error is not None and traces
        )
        clocks.append(next((clock for clock in found if clock.error is not None), Clock()))
    return clocks


def estimate_clock(pairing: Pairing, reach: float = LONGEST_REACH) -> Clock:
    """The second camera's clock. Its timestamps are kept unless the motion clearly speaks against them."""
    few = pairing.thinned(_SEARCH_SAMPLES)
    offset, scatter = _search(few, USUAL_REACH)
    clock, scatter = _polish(pairing.thinned(_POLISH_SAMPLES), offset)
    if scatter > _GOOD_FIT and reach > USUAL_REACH:
        far, _ = _search(few, reach)
        far_clock, far_scatter = _polish(pairing.thinned(_POLISH_SAMPLES), far)
        if far_clock.error is not None and far_scatter < _CLEARLY_BETTER**2 * scatter:
            return far_clock
    return clock


def _scatters(misses: Floats) -> Floats:
    """For each row, the spread of the best four fifths about their median; a constant error is the rig's."""
    counts, rows = np.isfinite(misses).sum(axis=1), np.arange(len(misses))
    centres = np.sort(misses, axis=1)[rows, counts // 2]
    spreads = np.sort(np.abs(misses - centres[:, None]), axis=1)[rows, counts * 4 // 5]
    return np.where(counts >= _FEWEST_PAIRS, spreads + _NOISE_FLOOR, np.inf)


def _search(pairing: Pairing, reach: float) -> tuple[float, float]:
    """The best offset in whole frames, and its scatter."""
    seen = [
        first.times[[0, -1]] - second.times[[-1, 0]] for first, second in pairing.traces if len(first) and len(second)
    ]
    if not seen:
        return 0.0, np.inf
    steps = int(min(reach, np.abs(seen).max()) / pairing.interval)
    offsets = pairing.interval * np.arange(-steps, steps + 1)
    misses = np.concatenate([pairing.misses(part) for part in np.array_split(offsets, 1 + steps // 100)])
    overlaps = np.isfinite(misses).sum(axis=1)
    # A short overlap fits by chance, above all where the object rests.
    scatters = np.where(overlaps >= 0.4 * overlaps.max(), _scatters(misses), np.inf)
    best = int(np.argmin(scatters * (1 + 0.05 * np.abs(offsets))))  # of repeated motions, the nearest
    if not scatters[best] < _CLEARLY_BETTER * scatters[steps]:
        best = steps
    return float(offsets[best]), float(scatters[best])


def _polish(pairing: Pairing, offset: float) -> tuple[Clock, float]:
    """Robust Gauss-Newton steps on the offset, the drift and a constant error of the rig; and the scatter left."""
    times, step, drift = pairing.times, pairing.interval, 0.0
    if len(times) < _FEWEST_PAIRS:
        return Clock(), np.inf
    middle, drifts = float(times.mean()), np.ptp(times) > _DRIFT_SHOWS_AFTER
    sigmas = np.concatenate([np.hypot(a.column_at(a.sigmas, b.times + offset), b.sigmas) for a, b in pairing.traces])
    for _ in range(8):
        early, misses, late = pairing.misses(offset - drift * middle + step * np.array([-1, 0, 1]), drift)
        used = np.isfinite(early + misses + late)
        if used.sum() < _FEWEST_PAIRS:
            return Clock(), np.inf
        slopes = (late - early)[used] / (2 * step)
        columns = [np.ones_like(slopes), slopes] + ([slopes * (times[used] - middle)] if drifts else [])
        change, errors = _regress(np.column_stack(columns), -misses[used], sigmas[used])
        offset += float(np.clip(change[1], -step, step))
        drift += float(change[2]) if drifts else 0.0
        if abs(change[1]) < 0.1 * errors[1]:
            break
    kept, scatter = (float(_scatters(row[None])[0]) for row in (pairing.misses(), misses))
    # Slopes that are only noise would give a confident offset of zero.
    moves = np.std(slopes) * step > 1.5 * np.median(np.abs(np.diff(misses[used]))) + _NOISE_FLOOR
    if not moves or errors[1] > max(step / 2, abs(offset) / 10):
        return Clock(), kept
    drift = drift if drifts and abs(drift) > _SIGNIFICANT * errors[2] else 0.0
    if not drift and abs(offset) < _SIGNIFICANT * errors[1]:
        return Clock(error=float(errors[1])), kept
    return Clock(offset - drift * middle, drift, float(errors[1])), scatter


def _regress(design: Floats, values: Floats, sigmas: Floats) -> tuple[Floats, Floats]:
    """Coefficients under Cauchy weights, the first being a constant, and their standard errors."""
    residuals = (values - np.median(values)) / sigmas
    design = design / sigmas[:, None]
    for _ in range(4):
        scale = 3 * np.quantile(np.abs(residuals), 0.7) + _NOISE_FLOOR / np.median(sigmas)
        weighted = design / (1 + (residuals / scale) ** 2)[:, None]
        inverse = np.linalg.pinv(weighted.T @ design, hermitian=True)
        coefficients = inverse @ weighted.T @ (values / sigmas)
        residuals = values / sigmas - design @ coefficients
    # Errors of real rigs last for many frames, so blocks of frames count as the independent samples.
    block = max(2, int(np.sqrt(len(values))))
    influence = np.add.reduceat(weighted * residuals[:, None], np.arange(0, len(values), block)) @ inverse
    floor = np.diag(inverse) * (scale / 3) ** 2
    return coefficients, np.sqrt(np.maximum(2 * (influence**2).sum(axis=0), floor))
