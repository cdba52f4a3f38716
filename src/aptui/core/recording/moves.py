"""Finding the moves in a track: the stretches between its rests and losses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.motion import LONGEST_FILLED_GAP, Take
from aptui.core.recording.settings import RecorderSettings, Trigger
from aptui.core.sequences import true_runs

SPEED_WINDOW = 0.2  # seconds: averages out jitter, and is shorter than any deliberate move
CREEP_WINDOW = 0.4  # seconds: shows motion that is too slow to stand out from the jitter, and two fit in a rest
MARGIN = 0.25  # seconds kept on each side of a move, where it is too slow for the trigger
LONGEST_STEP = 1.2 * LONGEST_FILLED_GAP  # seconds between samples, past which the object was lost
LONGEST_BRIDGED_LOSS = 1.5  # seconds for which an object may be hidden in the middle of a move
RESTING_SHARE = 0.04  # of the usual speed: a hand that holds an object still stays under it
SMALLEST_SHARE = 0.08  # of the usual move's size: anything smaller is a nudge
SPIKE_SECONDS = 0.1  # no real excursion is this brief
ROUNDING_ERROR = 12**-0.5  # of a number that is rounded to a whole one
ENOUGH_SAMPLES = 50_000  # for a quantile; of more, an even selection is used
SAME_WAY = 0.6  # the cosine of 53 degrees, within which a move goes along a heading
SWAY_SHARE = 0.08  # of its peak speed: random sway is seldom slower, while a rest between moves is
NOISE_MULTIPLE = 10  # a move is this much larger than the tracker's jitter


@dataclass(frozen=True)
class Levels:
    """The triggers found from the data: speeds, and the size of the smallest move.

    `creep` is to the speed over `CREEP_WINDOW` what `stop` is to the speed over `SPEED_WINDOW`.
    """

    start: float
    stop: float
    smallest: float
    creep: float = np.inf


@dataclass(frozen=True, eq=False)
class Move:
    """A stretch of motion. `appeared` says that the object was out of sight since the move before."""

    start: float
    end: float
    origin: Floats
    destination: Floats
    size: float
    appeared: bool

    @property
    def direction(self) -> Floats:
        """From origin to destination, of length 1, or 0 if they are equal."""
        step = self.destination - self.origin
        return np.asarray(step / (np.linalg.norm(step) or 1))

    def goes_along(self, heading: Sequence[float]) -> bool:
        along = sum(own * other for own, other in zip(self.direction, heading, strict=False))
        return bool(along > SAME_WAY * math.hypot(*heading))

    def joined(self, later: "Move") -> "Move":
        size = max(self.size, later.size, float(np.linalg.norm(later.destination - self.origin)))
        return replace(self, end=later.end, destination=later.destination, size=size)

    @property
    def turned_back(self) -> bool:
        return bool(np.linalg.norm(self.destination - self.origin) < self.size / 2)


def sample_interval(times: Floats) -> float:
    steps = _thinned(times[1:] - times[:-1])
    return float(np.sort(steps)[len(steps) // 2]) if len(steps) else 0.0


def visible_stretches(times: Floats) -> list[slice]:
    """The samples between long losses."""
    longest_step = max(LONGEST_STEP, 3 * sample_interval(times))
    bounds = [0, *(np.flatnonzero(np.diff(times) > longest_step) + 1), len(times)]
    return [slice(first, last) for first, last in pairwise(bounds) if last > first]


def rate_of_change(times: Floats, values: Floats, window: float = SPEED_WINDOW) -> Floats:
    """The derivative of `values`, shape (n, d): the mean just after each sample against the mean just before."""
    if len(times) < 2:
        return np.zeros_like(values)
    lowest, beyond = _stretch_bounds(times)
    sums = np.zeros((1 + values.shape[1], len(times) + 1))
    np.cumsum(times - times[0], out=sums[0, 1:])
    np.cumsum((values - values[0]).T, axis=1, out=sums[1:, 1:])
    here = np.arange(len(times))
    reach = window * (1 + 1e-3)  # the same number of samples on each side, however the times were rounded
    first = np.maximum(np.minimum(np.searchsorted(times, times - reach), here - 1), lowest)
    last = np.minimum(np.maximum(np.searchsorted(times, times + reach), here + 2), beyond)
    change = (sums.take(last, axis=1) - sums[:, :-1]) / (last - here)
    change -= (sums[:, 1:] - sums.take(first, axis=1)) / (here + 1 - first)
    return np.asarray(change[1:] / np.maximum(change[0], 1e-9)).T


def _stretch_bounds(times: Floats) -> tuple[Ints, Ints]:
    """For each sample, the first index of its visible stretch and the index after the last."""
    starts, stops = np.array([(stretch.start, stretch.stop) for stretch in visible_stretches(times)]).T
    return starts.repeat(stops - starts), stops.repeat(stops - starts)


def speeds(track: Take) -> Floats:
    return _lengths(rate_of_change(track.times, track.positions))


def feature_values(track: Take, name: str) -> Floats:
    """A coordinate, `speed`, `acceleration` or any further column, at each sample."""
    columns = {key.casefold(): column for key, column in track.extras.items()}
    columns |= dict(zip("xyz", track.positions.T, strict=False))
    key = name.casefold()
    if key == "speed":
        return speeds(track)
    if key == "acceleration":
        return _lengths(rate_of_change(track.times, rate_of_change(track.times, track.positions)))
    if key not in columns:
        choices = ", ".join(["speed", "acceleration", *sorted(columns)])
        raise AptuiError(f"The track of '{track.object}' has no feature '{name}'. Trigger on one of: {choices}.")
    return columns[key]


class Pace:
    """How fast a track moves, worked out once for its levels and its moves."""

    def __init__(self, track: Take) -> None:
        self.raw, self.track = track, _without_spikes(track)
        self.velocity = rate_of_change(track.times, self.track.positions)
        self.speed = _lengths(self.velocity)
        self.drift = _lengths(rate_of_change(track.times, self.track.positions, CREEP_WINDOW))

    def levels(self, smallest: float = 0.0) -> Levels:
        if len(self.raw) < 4:
            return Levels(np.inf, np.inf, smallest)
        jitter = _jitter(self.raw.positions)
        stop = self._resting(self.speed, jitter, SPEED_WINDOW, weight=1)
        # Weighing fast samples more keeps minutes of a hand's sway from passing for the usual pace.
        creep = self._resting(self.drift, jitter, CREEP_WINDOW, weight=2)
        if np.isfinite(sigmas := self.raw.extras.get("sigma", np.empty(0))).any():
            jitter = max(jitter, float(np.nanmedian(sigmas)))  # a smoothed track hides its jitter, but states it
        levels = Levels(2 * stop, stop, max(smallest, NOISE_MULTIPLE * jitter), creep)
        sizes = np.array([move.size for move in self.moves(levels, RecorderSettings())])
        return replace(levels, smallest=max(levels.smallest, SMALLEST_SHARE * _weighted_median(sizes, np.sqrt(sizes))))

    def moves(self, levels: Levels, settings: RecorderSettings) -> list[Move]:
        times = self.track.times
        if len(times) < 2:
            return []
        starting, going = _triggered(self.track, self.speed, levels, settings)
        triggers = [Trigger.parse(text) for text in (settings.start, settings.stop) if text]
        pause = max(settings.pause, 1.5 * sample_interval(times))
        margin = min(MARGIN, pause / 2) if all(trigger.feature.casefold() == "speed" for trigger in triggers) else 0.0
        visits = _visits(times, self.track.positions, self.velocity, going)
        if not triggers and settings.pause >= 2 * CREEP_WINDOW:
            creeping = self._creeping(levels.creep)
            starting, going = starting | (creeping & (self.drift > 2 * levels.creep)), going | creeping
        moves: list[Move] = []
        for visit in visits:
            t, appeared = times[visit], True
            for first, last in _bursts(t, starting[visit], going[visit], pause):
                if settings.start and not margin:
                    first += int(starting[visit][first:].argmax())
                if margin:
                    first = max(min(int(t.searchsorted(t[first] - margin)), first - 1), 0)
                    last = min(max(int(t.searchsorted(t[last] + margin, "right")) - 1, last + 1), len(t) - 1)
                move = move_between(self.track, visit.start + first, visit.start + last, appeared)
                if last > first and (settings.start or move.size > levels.smallest):
                    moves.append(move)
                    appeared = False
        return moves

    def only_sways(self, moves: Sequence[Move]) -> bool:
        """Whether the object neither rests nor gets its own width away. Only aptui's tracks state that width."""
        if not (moves and {"size", "sigma"} <= self.raw.extras.keys()):
            return False
        widths = self.raw.extras["size"]
        stays = np.mean(widths > max(move.size for move in moves)) > 0.5
        return bool(stays and np.quantile(self.drift, 0.1) > SWAY_SHARE * self.drift.max())

    def _resting(self, speed: Floats, jitter: float, window: float, weight: int) -> float:
        """The speed, over a window, that an object at rest stays under."""
        interval = max(sample_interval(self.track.times), 1e-9)
        steps = max(round(window / interval), 1)
        jitter_speed = 4 * jitter * np.sqrt(2 * steps) / (steps + 1) / max(window, interval)
        speed = _thinned(speed)
        moving = speed[speed > jitter_speed]
        # The quietest tenth is rest, unless it is nearly as fast as the moves.
        quiet = min(3 * float(np.quantile(speed, 0.1)), 0.15 * _weighted_median(moving, moving**weight))
        return float(max(jitter_speed, quiet, RESTING_SHARE * _weighted_median(moving)))

    def _creeping(self, level: float) -> Bools:
        """The samples that lie in no still stretch of two windows."""
        times = self.track.times
        lowest, beyond = _stretch_bounds(times)
        cut_short = np.minimum(times - times[lowest], times[beyond - 1] - times) < CREEP_WINDOW
        still = (self.drift <= level) | cut_short
        last_still = np.maximum.accumulate(np.where(still, times, -np.inf))
        next_still = np.minimum.accumulate(np.where(still, times, np.inf)[::-1])[::-1]
        return np.asarray(np.minimum(times - last_still, next_still - times) > CREEP_WINDOW)


def find_levels(track: Take, smallest: float = 0.0) -> Levels:
    """Triggers above both the tracker's jitter and a hand's tremor, and far below the usual speed."""
    return Pace(track).levels(smallest)


def find_moves(track: Take, levels: Levels, settings: RecorderSettings) -> list[Move]:
    """The moves of a whole track, in order. A jump across a long loss is none."""
    return Pace(track).moves(levels, settings)


def _jitter(positions: Floats) -> float:
    """Third differences of white noise have twenty times its variance, and of smooth motion almost none."""
    # Their lower quartile, which is two thirds of their median, stays clear of the motion at low rates too.
    jitter = 1.5 * float(np.quantile(_thinned(_lengths(np.diff(positions, 3, axis=0))), 0.25)) / 20**0.5
    whole_pixels = np.array_equal(positions, np.round(positions))  # they flicker, though most differences are 0
    return max(jitter, ROUNDING_ERROR) if whole_pixels else jitter


def _thinned(values: Floats) -> Floats:
    return values[:: 1 + len(values) // ENOUGH_SAMPLES]


def _without_spikes(track: Take) -> Take:
    """Each position as the median of three, which removes a tracker's lone mistakes and leaves a move as it is."""
    if len(track) < 3 or 2 * sample_interval(track.times) > SPIKE_SECONDS:
        return track
    positions = track.positions.astype(float)
    before, here, after = positions[:-2], positions[1:-1], positions[2:]
    np.clip(here, np.minimum(before, after), np.maximum(before, after), out=here)
    return replace(track, positions=positions)


def move_between(track: Take, first: int, last: int, appeared: bool) -> Move:
    """The move from one sample to another, both included."""
    path = track.positions[first : last + 1]
    away = path - path[0]
    size = math.sqrt(np.einsum("ij,ij->i", away, away).max())
    return Move(float(track.times[first]), float(track.times[last]), path[0].copy(), path[-1].copy(), size, appeared)


def _triggered(track: Take, speed: Floats, levels: Levels, settings: RecorderSettings) -> tuple[Bools, Bools]:
    """Where a move may start, and where one that has started goes on."""

    def holds(text: str) -> Bools:
        trigger = Trigger.parse(text)
        return trigger.holds(feature_values(track, trigger.feature))

    starting = holds(settings.start) if settings.start else speed > levels.start
    if settings.stop:
        return starting, starting | ~holds(settings.stop)
    return starting, starting if settings.start else speed > levels.stop


def _visits(times: Floats, positions: Floats, velocity: Floats, going: Bools) -> list[slice]:
    """The visible stretches, joined where the object was only hidden on its way."""
    visits: list[slice] = []
    for stretch in visible_stretches(times):
        before, after = stretch.start - 1, stretch.start
        if visits and going[before] and going[after] and (lost := times[after] - times[before]) <= LONGEST_BRIDGED_LOSS:
            jump, pace = positions[after] - positions[before], velocity[[before, after]]
            # Hidden, it may have reached the peak of its speed, but it kept its general heading.
            if (pace @ jump > 0).all() and np.linalg.norm(jump) < 4 * lost * _lengths(pace).max():
                visits[-1] = slice(visits[-1].start, stretch.stop)
                continue
        visits.append(stretch)
    return visits


def _bursts(times: Floats, starting: Bools, going: Bools, pause: float) -> Iterator[tuple[int, int]]:
    """Runs of going that reach the start trigger, joined across hesitations."""
    burst: tuple[int, int] | None = None
    for first, stop in true_runs(going).tolist():
        if not starting[first:stop].any():
            continue
        if burst and times[first] - times[burst[1]] < pause:
            first = burst[0]
        elif burst:
            yield burst
        burst = first, stop - 1
    if burst:
        yield burst


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def _weighted_median(values: Floats, weights: Floats | None = None) -> float:
    """By default each value weighs as much as it is large, so that long rests do not count."""
    if not len(values):
        return 0.0
    return float(np.quantile(values, 0.5, weights=values if weights is None else weights, method="inverted_cdf"))
