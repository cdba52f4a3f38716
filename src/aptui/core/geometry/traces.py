"""One object's path across one camera's picture, which can be read at any time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints

_BRIDGED_FRAMES = 3.5  # the longest step, in frame intervals, across which a path is interpolated
_OVERHANG_FRAMES = 0.25  # how far a path is extended beyond its ends


@dataclass(frozen=True, eq=False)
class Trace:
    """Detections at strictly rising `times`, from a camera that takes a frame every `interval` seconds.

    `pixels` are as detected and `points` undistorted, both of shape (n, 2). `sigmas` and `radii` are in pixels.
    """

    times: Floats
    pixels: Floats
    points: Floats
    sigmas: Floats
    radii: Floats
    interval: float

    def __len__(self) -> int:
        return len(self.times)

    def select(self, rows: slice | Bools | Ints) -> Self:
        columns = (self.times, self.pixels, self.points, self.sigmas, self.radii)
        times, pixels, points, sigmas, radii = (column[rows] for column in columns)
        return replace(self, times=times, pixels=pixels, points=points, sigmas=sigmas, radii=radii)

    def thinned(self, most: int) -> Self:
        """At most so many detections, evenly spread."""
        return self.select(slice(None, None, max(1, -(-len(self) // most))))

    @cached_property
    def velocities(self) -> Floats:
        """Of the points, shape (n, 2)."""
        return np.gradient(self.points, self.times, axis=0) if len(self) > 1 else np.zeros_like(self.points)

    def at(self, times: Floats) -> Floats:
        """The points at times of any shape, by cubic interpolation; NaN where the object was not seen."""
        if not len(self):
            return np.full((*times.shape, self.points.shape[1]), np.nan)
        after = np.searchsorted(self.times, times)
        before, after = np.maximum(after - 1, 0), np.minimum(after, len(self) - 1)
        since, until = times - self.times[before], self.times[after] - times
        step = since + until
        bridged = (step > 0) & (step < _BRIDGED_FRAMES * self.interval)
        share = np.where(bridged, since / np.where(bridged, step, 1), np.abs(until) < np.abs(since))
        near = np.minimum(np.abs(since), np.abs(until)) <= _OVERHANG_FRAMES * self.interval
        share = np.where(bridged | near, share, np.nan)[..., None]
        start, end = self.points[before], self.points[after]
        forward = start + self.velocities[before] * since[..., None]
        backward = end - self.velocities[after] * until[..., None]
        rest = 1 - share  # Hermite's cubic, written as a blend of the two tangents and the chord
        return cast(Floats, rest**2 * forward + share**2 * backward + 2 * share * rest * (rest * start + share * end))

    def column_at(self, column: Floats, times: Floats) -> Floats:
        """One value a detection, interpolated linearly and held beyond the ends; NaN with no detections."""
        return cast(Floats, np.interp(times, self.times, column)) if len(self) else np.full(times.shape, np.nan)


def nearest(sorted_times: Floats, times: Floats) -> Ints:
    """For each of `times`, the index of the nearest of `sorted_times`, which is not empty."""
    return np.searchsorted((sorted_times[1:] + sorted_times[:-1]) / 2, times)
