"""Finding the moves in a track: the stretches between its rests and losses."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.errors import AptuiError
from aptui.core.motion import LONGEST_FILLED_GAP, Take
from aptui.core.recording.settings import RecorderSettings, Trigger

SPEED_WINDOW = 0.2  # seconds: averages out jitter, and is shorter than any deliberate move
MARGIN = 0.25  # seconds kept on each side of a move, where it is too slow for the trigger
LONGEST_STEP = 1.2 * LONGEST_FILLED_GAP  # seconds between samples, past which the object was lost
LONGEST_BRIDGED_LOSS = 1.5  # seconds for which an object may be hidden in the middle of a move
RESTING_SHARE = 0.04  # of the usual speed: a hand that holds an object still stays under it
SMALLEST_SHARE = 0.08  # of the usual move's size: anything smaller is a nudge
NOISE_MULTIPLE = 10  # a move is this much larger than the tracker's jitter


@dataclass(frozen=True)
class Levels:
    """The triggers found from the data: speeds, and the size of the smallest move."""

    start: float
    stop: float
    smallest: float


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
    def turned_back(self) -> bool:
        return bool(np.linalg.norm(self.destination - self.origin) < self.size / 2)


def sample_interval(times: Floats) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else 0.0


def visible_stretches(times: Floats) -> list[slice]:
    """The samples between long losses."""
    longest_step = max(LONGEST_STEP, 3 * sample_interval(times))
    bounds = [0, *(np.flatnonzero(np.diff(times) > longest_step) + 1), len(times)]
    return [slice(first, last) for first, last in pairwise(bounds) if last > first]


def rate_of_change(times: Floats, values: Floats) -> Floats:
    """The derivative of `values`, shape (n, d): the mean just after each sample against the mean just before."""
    rates = np.zeros_like(values)
    for stretch in visible_stretches(times):
        table = np.column_stack([times[stretch], values[stretch]])
        if len(table) < 2:
            continue
        table -= table[0]
        sums = np.vstack([np.zeros(table.shape[1]), table.cumsum(axis=0)])
        here = np.arange(len(table))
        first = np.minimum(np.searchsorted(table[:, 0], table[:, 0] - SPEED_WINDOW), np.maximum(here - 1, 0))
        last = np.maximum(np.searchsorted(table[:, 0], table[:, 0] + SPEED_WINDOW), np.minimum(here + 2, len(table)))
        before = (sums[here + 1] - sums[first]) / (here + 1 - first)[:, None]
        after = (sums[last] - sums[here]) / (last - here)[:, None]
        change = after - before
        rates[stretch] = change[:, 1:] / np.maximum(change[:, :1], 1e-9)
    return rates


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


def find_levels(track: Take, smallest: float = 0.0) -> Levels:
    """Triggers above both the tracker's jitter and a hand's tremor, and far below the usual speed."""
    if len(track) < 4:
        return Levels(np.inf, np.inf, smallest)
    speed = speeds(track)
    # Third differences of white noise have twenty times its variance, and of smooth motion almost none.
    jitter = float(np.median(_lengths(np.diff(track.positions, 3, axis=0)))) / np.sqrt(20)
    averaged = max(SPEED_WINDOW / max(sample_interval(track.times), 1e-9), 1)
    jitter_speed = 3.5 * jitter * np.sqrt(2 / averaged) / max(SPEED_WINDOW, sample_interval(track.times))
    usual = _weighted_median(speed[speed > jitter_speed])
    quiet = min(3 * float(np.quantile(speed, 0.1)), 0.15 * usual)
    stop = max(jitter_speed, quiet, RESTING_SHARE * usual)
    if "sigma" in track.extras:  # a smoothed track hides its jitter, but states its uncertainty
        jitter = max(jitter, float(np.nanmedian(track.extras["sigma"])))
    levels = Levels(2 * stop, stop, max(smallest, NOISE_MULTIPLE * jitter))
    sizes = np.array([move.size for move in find_moves(track, levels, RecorderSettings())])
    usual_size = _weighted_median(sizes, np.sqrt(sizes))
    return Levels(levels.start, stop, max(levels.smallest, SMALLEST_SHARE * usual_size))


def find_moves(track: Take, levels: Levels, settings: RecorderSettings) -> list[Move]:
    """The moves of a whole track, in order. A jump across a long loss is none."""
    times, positions = track.times, track.positions
    velocity = rate_of_change(times, positions)
    starting, going = _triggered(track, _lengths(velocity), levels, settings)
    triggers = [Trigger.parse(text) for text in (settings.start, settings.stop) if text]
    margin = MARGIN if all(trigger.feature.casefold() == "speed" for trigger in triggers) else 0.0
    pause = max(settings.pause, 1.5 * sample_interval(times))
    margin = min(margin, pause / 2)
    moves: list[Move] = []
    for visit in _visits(times, positions, velocity, going):
        t, appeared = times[visit], True
        for first, last in _bursts(t, starting[visit], going[visit], pause):
            if settings.start and not margin:
                first += int(starting[visit][first:].argmax())
            if margin:
                first = max(min(int(np.searchsorted(t, t[first] - margin)), first - 1), 0)
                last = min(max(int(np.searchsorted(t, t[last] + margin, "right")) - 1, last + 1), len(t) - 1)
            move = move_between(track, visit.start + first, visit.start + last, appeared)
            if last > first and (settings.start or move.size > levels.smallest):
                moves.append(move)
                appeared = False
    return moves


def move_between(track: Take, first: int, last: int, appeared: bool) -> Move:
    """The move from one sample to another, both included."""
    path = track.positions[first : last + 1]
    size = float(_lengths(path - path[0]).max())
    return Move(float(track.times[first]), float(track.times[last]), path[0].copy(), path[-1].copy(), size, appeared)


def runs(mask: Bools) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))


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
    for first, last in runs(going):
        if not starting[first : last + 1].any():
            continue
        if burst and times[first] - times[burst[1]] < pause:
            first = burst[0]
        elif burst:
            yield burst
        burst = first, last
    if burst:
        yield burst


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def _weighted_median(values: Floats, weights: Floats | None = None) -> float:
    """By default each value weighs as much as it is large, so that long rests do not count."""
    if not len(values):
        return 0.0
    return float(np.quantile(values, 0.5, weights=values if weights is None else weights, method="inverted_cdf"))
