"""Giving look-alikes their names back after one camera has confused them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.geometry.consistency.detections import disagreement
from aptui.core.geometry.rig import Camera
from aptui.core.geometry.traces import Trace
from aptui.core.geometry.triangulation import focal_length
from aptui.core.sequences import true_runs

_CLEAR_FRAMES = 3  # in a row, before the names count as straight or crossed
_CLEARER = 4.0  # how many times better the one naming must fit than the other
_UNCLEAR_PX = 1.5  # a difference that noise and an imperfect rig can make
_MEETING_FRAMES = 4  # on either side of an exchange, where two blobs may be merged
_MOST_REPAIRS = 100  # for two objects and two cameras


def repair_swaps(cameras: Sequence[Camera], traces: Sequence[Sequence[Trace]]) -> tuple[list[list[Trace]], int]:
    """`traces[object][camera]` on a common clock, with the names made consistent; and the number of repairs.

    Where two objects' rays meet only crosswise, one of the cameras has exchanged them. The blame goes to the camera,
    and the moment, at which exchanging them back gives the smoothest paths. The first names that agree are kept.
    """
    fixed, repairs = [list(row) for row in traces], 0
    for first, second in combinations(fixed, 2):
        for pair in combinations(range(len(cameras)), 2):
            for _ in range(_MOST_REPAIRS):
                repair = _next_repair(cameras, first, second, pair)
                if repair is None:
                    break
                camera, start, end = repair
                a, b = first[camera], second[camera]
                first[camera], second[camera] = _spliced(a, b, start, end), _spliced(b, a, start, end)
                repairs += 1
    return fixed, repairs


def _next_repair(
    cameras: Sequence[Camera], first: Sequence[Trace], second: Sequence[Trace], pair: tuple[int, int]
) -> tuple[int, float, float] | None:
    """A camera, and the span of time over which its two traces should be exchanged."""
    one, other = pair
    times = first[one].times

    def misfit(ours: Sequence[Trace], theirs: Sequence[Trace]) -> tuple[Floats, Floats]:
        """At `times`, the worse miss of the two objects, given their partners, and what is natural."""
        (a, natural), (b, _) = (
            disagreement(cameras[one], cameras[other], trace, partner[other])
            for trace, partner in ((first[one], ours), (second[one], theirs))
        )
        return np.maximum(a, second[one].column_at(b, times)), natural

    (straight, natural), (crossed, _) = misfit(first, second), misfit(second, first)
    unclear = _UNCLEAR_PX + 2 * np.max(
        [row[k].column_at(row[k].sigmas, times) for row in (first, second) for k in pair], 0
    )
    right = _lasting(times, crossed > _CLEARER * straight + unclear)
    wrong = _lasting(times, (straight > _CLEARER * crossed + unclear) & (crossed < natural))
    if not len(wrong):
        return None
    if not len(right):
        return other, -np.inf, np.inf
    for start, end in wrong:
        forwards = right[0, 0] < start
        if not forwards and (wrong[:, 0][wrong[:, 0] > start] < right[0, 0]).any():
            continue  # before the first names that agree, the last crossed stretch is mended first
        since, until = (right[right[:, 1] < start][-1, 1], start) if forwards else (end, right[0, 0])
        gain, time, camera = max((*_best_exchange(first[k], second[k], since, until), k) for k in pair)
        if gain * focal_length(cameras[camera]) > -2 * np.median(first[camera].radii):  # or it would tear the paths
            return (camera, time, np.inf) if forwards else (camera, -np.inf, time)
    return None


def _lasting(times: Floats, flags: Bools) -> Floats:
    """The first and last time of each run that is long enough to be believed."""
    bounds = true_runs(flags)
    starts, stops = bounds[bounds[:, 1] - bounds[:, 0] >= _CLEAR_FRAMES].T
    return np.column_stack([times[starts], times[stops - 1]])


def _best_exchange(first: Trace, second: Trace, since: float, until: float) -> tuple[float, float]:
    """How much smoother two paths get if exchanged at the best time between two others, and that time.

    An exchange negates the vector from one object to the other, so only that vector matters.
    """
    apart = first.points - second.at(first.times)
    known = np.isfinite(apart[:, 0])
    times, apart = first.times[known], apart[known]
    # A cut lies between detections k - 1 and k.
    cuts = np.flatnonzero((times[1:] > since) & (times[:-1] < until)) + 1
    if not len(cuts):
        return -np.inf, (since + until) / 2

    def gains(reach: int) -> Floats:
        far, near, next_, last = (np.clip(cuts + k, 0, len(times) - 1) for k in (-reach - 1, -reach, reach - 1, reach))
        span = (times[next_] - times[near])[:, None]
        before, after = (
            span * (apart[b] - apart[a]) / np.maximum(times[b] - times[a], first.interval)[:, None]
            for a, b in ((far, near), (next_, last))
        )
        kept, exchanged = (
            np.linalg.norm(sign * apart[next_] - apart[near] - (before + sign * after) / 2, axis=1)
            + np.linalg.norm(sign * after - before, axis=1) / 2
            for sign in (1, -1)
        )
        return np.asarray(kept - exchanged)

    # The wide view tells a crossing from a rebound, and the narrow one finds the very frame.
    total = gains(_MEETING_FRAMES) + gains(1)
    best = cuts[np.argmax(total)]
    return float(total.max()), float(times[best - 1] + times[best]) / 2


def _spliced(own: Trace, other: Trace, start: float, end: float) -> Trace:
    """`own`, but with the other's detections between two times."""
    (i, j), (k, m) = (np.searchsorted(trace.times, [start, end]) for trace in (own, other))
    columns = {
        name: np.concatenate([getattr(own, name)[:i], getattr(other, name)[k:m], getattr(own, name)[j:]])
        for name in ("times", "pixels", "points", "sigmas", "radii")
    }
    return replace(own, interval=own.interval, **columns)
