"""Where an uncut track may be cut: at its rests and losses, and where one action may run into the next."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.recording.moves import runs, visible_stretches

RESTING = 0.1  # Of the usual speed.
MOMENT = 0.15  # Of the usual take's duration: the shortest rest, and the time over which speed is measured.
NUDGE = 0.05  # Of the usual take's length. A smaller move is part of a rest.
LONGEST_STOP = 20  # Usual takes' durations. No action goes on after a longer rest.
SLOWEST = 3  # An action with stops may move for this many times as long as the longest learned route.


@dataclass(frozen=True)
class Pace:
    """How a model's takes move: their usual speed and duration, and the duration of the longest route."""

    speed: float
    usual: float
    longest: float

    @classmethod
    def of(cls, model: Model) -> Self:
        states, profile = model.states, model.profile
        visits = states.starts + np.bincount(states.edges[:, 1], states.edge_counts, len(states))
        steps = np.linalg.norm(np.subtract(*profile.centres[states.edges.T]), axis=1)
        step = _median(steps, states.edge_counts) or model.encoding.scale
        visit = _median(profile.durations, visits) or 1.0
        durations = np.array([each.duration for each in model.routes])
        usual = _median(durations, np.array([each.count for each in model.routes])) or visit
        return cls(step / visit, usual, float(durations.max(initial=usual)))

    @property
    def moment(self) -> float:
        return MOMENT * self.usual


@dataclass(frozen=True)
class Cut:
    """One piece of a track may end at the sample `last`, and the next begin at `first`.

    `strength` is the seconds at rest, minus the speed where the object does not rest, or infinite where no action can
    go on.
    """

    last: int
    first: int
    strength: float


def find_bouts(track: Take, pace: Pace) -> list[tuple[int, int]]:
    """The first and last sample of each stretch of motion between rests and losses."""
    bouts: list[tuple[int, int]] = []
    for stretch in visible_stretches(track.times):
        times, positions = track.times[stretch], track.positions[stretch]
        found: list[tuple[int, int]] = []
        for start, end in runs(_speeds(times, positions, pace.moment) > RESTING * pace.speed):
            first, last = max(start - 1, 0), min(end + 1, len(times) - 1)
            if np.linalg.norm(positions[first : last + 1] - positions[first], axis=1).max() > _nudge(pace):
                joined = found and times[first] - times[found[-1][1]] < pace.moment / 2
                found.append((found.pop()[0] if joined else first, last))
        bouts += [(stretch.start + first, stretch.start + last) for first, last in found]
    return bouts


def find_cuts(model: Model, track: Take, pace: Pace) -> list[Cut]:
    """The cuts of a prepared track in order, from before its first motion to after its last. Empty if it has none.

    Only in world space may an action run into the next without a rest. Elsewhere any motion at all could be pieced
    together from short legal ones, as a knight's move can from a rook's.
    """
    bouts = find_bouts(track, pace)
    if not bouts:
        return []
    appearances = np.array([stretch.start for stretch in visible_stretches(track.times)])
    cuts = [Cut(bouts[0][0], bouts[0][0], np.inf)]
    for (first, last), (resumed, _) in pairwise([*bouts, (len(track), 0)]):
        if model.space == "world":
            cuts += _handovers(model, track, slice(first, last + 1), pace)
        seconds = track.times[resumed] - track.times[last] if resumed < len(track) else np.inf
        # An object that is lost while it moves may only be hidden. One that rests and then leaves has been put away.
        put_away = resumed > last + 1 and ((last < appearances) & (appearances <= resumed)).any()
        cuts.append(Cut(last, resumed, np.inf if put_away or seconds > LONGEST_STOP * pace.usual else float(seconds)))
    return cuts


def _handovers(model: Model, track: Take, bout: slice, pace: Pace) -> list[Cut]:
    """Where the object slows down, or passes a place at which takes end."""
    from scipy.signal import find_peaks
    from scipy.spatial import KDTree

    times, positions = track.times[bout], track.positions[bout]
    speeds = _speeds(times, positions, pace.moment / 2)
    from_an_end = KDTree(model.profile.end_points[model.states.ends > 0]).query(positions)[0]
    candidates = np.zeros(len(times))
    passes = np.union1d(find_peaks(-speeds)[0], find_peaks(-from_an_end, height=-model.encoding.scale)[0])
    candidates[passes] = 1 / (speeds[passes] + pace.speed)
    candidates[np.minimum(times - times[0], times[-1] - times) < pace.moment] = 0
    apart = max(1.0, pace.moment * len(times) / (times[-1] - times[0]))
    chosen = find_peaks(candidates, distance=apart)[0].tolist()
    return [Cut(bout.start + index, bout.start + index, -float(speeds[index])) for index in chosen]


def _speeds(times: Floats, positions: Floats, window: float) -> Floats:
    moves = [np.interp(times + window / 2, times, x) - np.interp(times - window / 2, times, x) for x in positions.T]
    return np.asarray(np.linalg.norm(moves, axis=0) / window)


def _nudge(pace: Pace) -> float:
    return NUDGE * pace.speed * pace.usual


def _median(values: Floats, weights: Floats | Ints) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf")) if weights.sum() else 0.0
