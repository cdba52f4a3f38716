"""Whole takes as outlines of one length, and the views of an outline that tell actions apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.motion import Take

# Points along the path. Jitter at rest adds length to a path, and each coarser pass removes most of what is left.
PASSES = (64, 32, 16)
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Outlines:
    """`points` (takes, 16, dimensions) lie evenly along each path; `seconds` (takes,) is the time spent moving."""

    points: Floats
    seconds: Floats


def outline(takes: Sequence[Take]) -> Outlines:
    """Resample takes, each with at least one sample and no missing values, by distance along the path."""
    counts = np.array([len(take) for take in takes])
    samples = np.vstack([
        np.concatenate([take.positions for take in takes]).T,
        np.concatenate([take.times for take in takes]),
    ])  # fmt: skip
    for points in PASSES:
        samples = _evenly_spaced(samples, counts, points)
        counts = np.full(len(takes), points)
    rows = samples.reshape(len(samples), len(takes), -1)
    # The median step ignores pauses.
    seconds = np.median(np.diff(rows[-1]), axis=1) * (PASSES[-1] - 1)
    return Outlines(np.ascontiguousarray(rows[:-1].transpose(1, 2, 0)), seconds)


def _evenly_spaced(samples: Floats, counts: Ints, points: int) -> Floats:
    """Resample takes laid end to end as (dimensions + 1, samples), with time in the last row."""
    firsts = np.cumsum(counts) - counts
    steps = np.zeros(samples.shape[1])
    steps[1:] = np.sqrt(np.square(np.diff(samples[:-1])).sum(axis=0))
    steps[firsts] = 0
    lengths = np.add.reduceat(steps, firsts)
    steps /= np.repeat(np.where(lengths > 0, lengths, 1), counts)
    steps[firsts] = 1
    along = np.cumsum(steps)
    wanted = np.linspace(along[firsts], along[firsts + counts - 1], points, axis=1)
    return np.array([np.interp(wanted.ravel(), along, row) for row in samples])


def views(outlines: Outlines, space: str) -> dict[str, Floats]:
    """What the space allows to be known of each outline, each view with shape (takes, features)."""
    points = outlines.points
    centred = points - points.mean(axis=1, keepdims=True)
    size = np.sqrt(np.square(centred).sum(axis=2).mean(axis=1)) + TINY
    steps = np.diff(points, axis=1)
    found = {
        "shape": centred / size[:, None, None],
        "direction": steps / (np.linalg.norm(steps, axis=2, keepdims=True) + TINY),
        "duration": np.log(np.maximum(outlines.seconds, TINY)),
    }
    if space != "shape":
        found["place"] = points if space == "world" else points - points[:, :1]
        found["size"] = np.log(size)
    return {name: view.reshape(len(points), -1) for name, view in found.items()}
