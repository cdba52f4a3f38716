"""Whole takes as outlines of one length, and the views of an outline that tell actions apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.motion import Take

# Points along the path. Jitter at rest adds length to a path, and each coarser pass removes most of what is left.
PASSES = (64, 32, 16)
TINY = 1e-6  # Keeps a take that never moves finite, and above rounding noise.


@dataclass(frozen=True)
class View:
    """How much a view of an outline counts, and the least by which takes of one action are assumed to differ in it.

    The features of a `spatial` view are vectors, which turn with the data.
    """

    weight: float
    least_spread: float
    spatial: bool = False


# The weights are round figures, checked by cross-validation on vehicles, hands and gestures; none is critical.
# Durations count least, and may vary most, since another person keeps the path but not the pace.
VIEWS = {
    "place": View(1.0, 0.02, spatial=True),
    "centre": View(0.5, 0.02, spatial=True),
    "size": View(0.3, 0.05),
    "shape": View(0.7, 0.05, spatial=True),
    "direction": View(0.7, 0.1, spatial=True),
    "distances": View(0.7, 0.05),
    "axes": View(0.5, 0.05),
    "extent": View(0.5, 0.05),
    "winding": View(0.2, 0.05),
    "moving": View(0.2, 0.25),
    "duration": View(0.2, 0.25),
}


@dataclass(frozen=True, eq=False)
class Outlines:
    """`points` (takes, 16, dimensions) lie evenly along each path.

    `seconds` (takes, 2) holds the time spent moving, and the whole duration.
    """

    points: Floats
    seconds: Floats

    def __len__(self) -> int:
        return len(self.points)

    def select(self, takes: slice | Ints) -> "Outlines":
        return Outlines(self.points[takes], self.seconds[takes])


def outline(takes: Sequence[Take]) -> Outlines:
    """Resample takes by distance along the path. Each needs at least one sample, and no missing values."""
    counts = np.array([len(take) for take in takes])
    samples = np.vstack([
        np.concatenate([take.positions for take in takes]).T,
        np.concatenate([take.times for take in takes]),
    ])  # fmt: skip
    ends = np.cumsum(counts)
    duration = samples[-1, ends - 1] - samples[-1, ends - counts]
    for points in PASSES:
        samples = _evenly_spaced(samples, counts, points)
        counts = np.full(len(takes), points)
    rows = samples.reshape(len(samples), len(takes), -1)
    moving = np.median(np.diff(rows[-1]), axis=1) * (PASSES[-1] - 1)  # The median step ignores pauses.
    return Outlines(np.ascontiguousarray(rows[:-1].transpose(1, 2, 0)), np.column_stack([moving, duration]))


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


def sizes(points: Floats) -> Floats:
    """The root mean square distance of each outline's points from their centre."""
    return np.asarray(np.sqrt(points.var(axis=1).sum(axis=1)))


def views(outlines: Outlines, space: str) -> dict[str, Floats]:
    """Those of `VIEWS` that the space allows, each with shape (takes, parts, features).

    Points are expected in units of a typical take's size. Axes, extent and winding do not depend on the order of the
    points, so they hold for a repetitive motion wherever it was cut. Distances hold for a tilted one.
    """
    points = outlines.points - outlines.points[:, :1] if space == "object" else outlines.points
    centre, size = points.mean(axis=1, keepdims=True), sizes(points)[:, None, None] + TINY
    shape = (points - centre) / size
    steps = np.diff(shape, axis=1)
    lengths = _norms(steps)
    direction = steps / (lengths + TINY)
    first, second = np.triu_indices(shape.shape[1] // 2, 1)
    variances, bases = np.linalg.eigh(_second_moments(shape))
    log_seconds = np.log(np.maximum(outlines.seconds, TINY))[:, None]
    found = {
        "shape": shape,
        "direction": direction,
        "distances": _norms(shape[:, 2 * first] - shape[:, 2 * second]),
        "axes": _second_moments(direction),
        "extent": (bases * np.sqrt(np.abs(variances))[:, None]) @ bases.transpose(0, 2, 1),
        "winding": np.log1p(lengths.sum(axis=1, keepdims=True)),
        "moving": log_seconds[:, :, :1],
        "duration": log_seconds[:, :, 1:],
    }
    return found if space == "shape" else {"place": points, "centre": centre, "size": np.log(size), **found}


def _norms(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("tpd,tpd->tp", vectors, vectors))[:, :, None])


def _second_moments(vectors: Floats) -> Floats:
    return np.asarray(vectors.transpose(0, 2, 1) @ vectors / vectors.shape[1])
