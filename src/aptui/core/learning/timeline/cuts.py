"""Where an uncut track may be cut: at its rests and losses, and where one action may run into the next."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.learning.generation.sketches import Sketch
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.recording.moves import visible_stretches
from aptui.core.sequences import rows_at, step_lengths, true_runs

SLOW = 0.1  # The share of the learned paths that is travelled at under the pace's speed.
RESTING = 0.1  # Of that speed.
MOMENT = 0.15  # Of the usual take's duration: the shortest rest, and the time over which speed is measured.
NUDGE = 0.05  # Of the way that a slow take of usual duration goes. A smaller move is part of a rest.
FLOWING = 0.5  # Of an action's mean speed. One that begins and ends faster was cut out of a longer motion.
LONGEST_STOP = 20  # Usual takes' durations. No action goes on after a longer rest.
SLOWEST = 3  # An action with stops may move for this many times as long as the longest learned route.


@dataclass(frozen=True)
class Pace:
    """How a model's takes move: a slow speed, their usual duration, and the duration of the longest route."""

    speed: float
    usual: float
    longest: float

    @classmethod
    def of(cls, model: Model) -> Self:
        states, profile = model.states, model.profile
        visits = states.starts + np.bincount(states.edges[:, 1], states.edge_counts, len(states))
        steps = np.linalg.norm(np.subtract(*profile.centres[states.edges.T]), axis=1)
        step = _quantile(steps, 0.5, states.edge_counts) or model.encoding.scale
        visit = _quantile(profile.durations, 1 - SLOW, visits) or 1.0
        durations = np.array([each.duration for each in model.routes])
        usual = _quantile(durations, 0.5, np.array([each.count for each in model.routes])) or visit
        return cls(step / visit, usual, float(durations.max(initial=usual)))

    @property
    def moment(self) -> float:
        return MOMENT * self.usual


@dataclass(frozen=True)
class Cut:
    """One piece of a track may end at the sample `last`, and the next begin at `first`.

    `strength` is the seconds at rest, or infinite where no action can go on. At a handover, where the object does not
    rest, it is negative, and the more so the faster the object moves.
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
        for start, stop in true_runs(_speeds(times, positions, pace.moment) > RESTING * pace.speed).tolist():
            first, last = max(start - 1, 0), min(stop, len(times) - 1)
            if np.linalg.norm(positions[first : last + 1] - positions[first], axis=1).max() > _nudge(pace):
                joined = found and times[first] - times[found[-1][1]] < pace.moment / 2
                found.append((found.pop()[0] if joined else first, last))
        bouts += [(stretch.start + first, stretch.start + last) for first, last in found]
    return bouts


def find_cuts(model: Model, track: Take, pace: Pace) -> list[Cut]:
    """The cuts of a prepared track in order, from before its first motion to after its last. Empty if it has none.

    Outside world space, any motion at all could be pieced together from short legal ones, as a knight's move can from
    a rook's. So there an action may run into the next without a rest only if the training takes show that some do.
    """
    bouts = find_bouts(track, pace)
    if not bouts:
        return []
    appearances = np.array([stretch.start for stretch in visible_stretches(track.times)])
    flowing = model.space == "world" or any(map(_ends_in_motion, model.sketches.values()))
    cuts = [Cut(bouts[0][0], bouts[0][0], np.inf)]
    for (first, last), (resumed, _) in pairwise([*bouts, (len(track), 0)]):
        if flowing:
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
    apart = max(1.0, pace.moment * len(times) / (times[-1] - times[0]))
    strengths = {index: -speeds[index] for index in find_peaks(-speeds, distance=apart)[0].tolist()}
    if model.space == "world":
        from_an_end = np.asarray(KDTree(model.profile.end_points[model.states.ends > 0]).query(positions)[0])
        for index in find_peaks(-from_an_end, height=-2 * model.encoding.scale, distance=apart)[0].tolist():
            strengths[index] = -speeds[index] / 2
    chosen = [index for index in sorted(strengths) if times[0] + pace.moment <= times[index] <= times[-1] - pace.moment]
    return [Cut(bout.start + index, bout.start + index, float(strengths[index])) for index in chosen]


def _ends_in_motion(sketch: Sketch) -> bool:
    steps = step_lengths(sketch.positions)
    speeds = steps / np.diff(sketch.times)
    return bool(min(speeds[0], speeds[-1]) > FLOWING * steps.sum() / sketch.times[-1])


def _speeds(times: Floats, positions: Floats, window: float) -> Floats:
    moves = rows_at(times + window / 2, times, positions) - rows_at(times - window / 2, times, positions)
    return np.asarray(np.linalg.norm(moves, axis=1) / window)


def _nudge(pace: Pace) -> float:
    return NUDGE * pace.speed * pace.usual


def _quantile(values: Floats, share: float, weights: Floats | Ints) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf")) if weights.sum() else 0.0
