"""Dropping the detections that cannot be the object: lone jumps, and those that the other cameras contradict."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aptui.core.arrays import Bools, Floats
from aptui.core.geometry.rig import Camera
from aptui.core.geometry.traces import Trace
from aptui.core.geometry.triangulation import epipolar_misses, focal_length
from aptui.core.sequences import step_lengths, true_runs

_SPIKE_WINDOW = 7  # detections; up to three in a row can be a spike
_LEAST_TOLERANCE = 3.0  # pixels
_MOSTLY = 0.75  # of a piece of path; if so much is contradicted, the rest agrees by chance
_CHANCE_FRAMES = 4  # and so does a run this short between two contradictions


def without_spikes(trace: Trace) -> Trace:
    """Without brief leaps away and back. A bounce strays from the running median by two steps at most, and stays."""
    if len(trace) < _SPIKE_WINDOW:
        return trace
    reach = _SPIKE_WINDOW // 2
    windows = sliding_window_view(trace.pixels, _SPIKE_WINDOW, axis=0)
    strays = np.linalg.norm(trace.pixels[reach:-reach] - np.sort(windows)[:, :, reach], axis=1)
    steps = np.sort(sliding_window_view(step_lengths(trace.pixels), _SPIKE_WINDOW - 1))[:, reach - 1]
    unbroken = trace.times[2 * reach :] - trace.times[: -2 * reach] < 2 * _SPIKE_WINDOW * trace.interval
    spikes = unbroken & (strays > 4 * steps + 2 * np.median(trace.radii) + _LEAST_TOLERANCE)
    return trace.select(~np.pad(spikes, reach))


def without_contradictions(cameras: Sequence[Camera], traces: Sequence[Trace]) -> list[Trace]:
    """One object's traces, on a common clock, without detections whose rays miss those of the other cameras.

    The blame goes first to a piece of path that leapt to where it is, then to a camera that is outvoted. Where two
    cameras disagree and neither leapt, both go.
    """
    kept = list(traces)
    for test in (_leapt_astray, _unsupported, _outvoted):
        votes = [_votes(cameras, kept, index) for index in range(len(kept))]
        if not any(against.any() for _, against in votes):
            break
        kept = [trace.select(~test(trace, *own)) for trace, own in zip(kept, votes, strict=True)]
    return kept


def disagreement(first: Camera, second: Camera, trace: Trace, other: Trace) -> tuple[Floats, Floats]:
    """At each detection of `trace`, by how many pixels the other camera's ray misses, and how many would be natural.

    Two cameras see different sides of an object, and a fast one is blurred and read out row by row.
    """
    misses = np.abs(epipolar_misses(first, second, trace.points, other.at(trace.times)))
    blur = np.linalg.norm(trace.velocities, axis=1) * focal_length(first) * trace.interval / 2
    radius = np.median(trace.radii) if len(trace) else 0
    return misses, np.maximum(_LEAST_TOLERANCE, radius) + np.minimum(blur, 2 * radius)


def _votes(cameras: Sequence[Camera], traces: Sequence[Trace], index: int) -> tuple[Floats, Floats]:
    """How many cameras agree with each detection, and how many disagree."""
    agreeing, against = np.zeros((2, len(traces[index])))
    for other in set(range(len(cameras))) - {index}:
        misses, natural = disagreement(cameras[index], cameras[other], traces[index], traces[other])
        if (paired := np.isfinite(misses)).any():
            rig_error = np.minimum(3 * np.quantile(misses[paired], 0.25), 3 * natural)
            agreeing += misses <= natural + rig_error
            against += misses > natural + rig_error
    return agreeing, against


def _leapt_astray(trace: Trace, agreeing: Floats, against: Floats) -> Bools:
    if len(trace) < 2:
        return np.zeros(len(trace), dtype=bool)
    steps = np.pad(step_lengths(trace.pixels), 1)
    leaps = steps[1:-1] > 3 * np.minimum(steps[:-2], steps[2:]) + 2 * np.median(trace.radii)
    piece = np.append(0, np.cumsum(leaps))
    wrong, checked = np.bincount(piece, against > agreeing), np.bincount(piece, agreeing + against > 0)
    return cast(Bools, (wrong > _MOSTLY * checked)[piece])


def _unsupported(trace: Trace, agreeing: Floats, against: Floats) -> Bools:
    wrong = (agreeing == 0) & (against > 0)
    between = true_runs(wrong).ravel()[1:-1].reshape(-1, 2)
    for start, stop in between[between[:, 1] - between[:, 0] <= _CHANCE_FRAMES]:
        wrong[start:stop] = True
    return cast(Bools, wrong)


def _outvoted(trace: Trace, agreeing: Floats, against: Floats) -> Bools:
    return against > agreeing
