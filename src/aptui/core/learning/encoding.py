"""From samples to observations: evenly spaced points along a take's path, whatever its speed and pauses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.motion import Take
from aptui.core.sequences import step_lengths

Space = Literal["world", "object", "shape"]

STEP = 0.5
"""The distance between observations, in scales. States lie a scale apart, so a take may cut a corner by half."""
MOST_OBSERVATIONS = 2_000_000
"""In one take: a usual one has about fifty."""
DERIVATIVES = ("velocity", "acceleration")
"""Features that are computed from the positions. Any other feature is one of a take's extra columns."""


class TakeTooLong(AptuiError):
    """A take travels too far for the model's scale."""


@dataclass(frozen=True, eq=False)
class Observations:
    """A take as the states see it: `values` (n, features), and the `times` (n,) at which it passed each point."""

    values: Floats
    times: Floats

    def __len__(self) -> int:
        return len(self.times)

    @property
    def boundaries(self) -> Floats:
        """Shape (n + 1,). Observation i stands for the time from boundary i to boundary i + 1."""
        return np.concatenate([self.times[:1], (self.times[1:] + self.times[:-1]) / 2, self.times[-1:]])


@dataclass(frozen=True)
class Encoding:
    """How a take becomes observations.

    An observation is the position divided by `scale`, then the direction of travel times `direction_weight` (left
    out if that is 0), then each of `features` divided by its value there: columns first, then derivatives. `size` is
    the radius that shape space gives every take.
    """

    dimensions: int
    scale: float
    space: Space = "world"
    direction_weight: float = 1.5
    features: Mapping[str, float] = field(default_factory=dict)
    size: float = 1.0

    @property
    def columns(self) -> list[str]:
        """The features that are read from a take's extra columns."""
        return [name for name in self.features if name not in DERIVATIVES]

    @property
    def width(self) -> int:
        """How many numbers an observation has."""
        vectors = 1 + bool(self.direction_weight) + sum(name in self.features for name in DERIVATIVES)
        return vectors * self.dimensions + len(self.columns)

    def place(self, positions: Floats) -> Floats:
        """Positions (n, dimensions) in the model's space and the data's unit, as the states' centres are."""
        if self.space == "world":
            return positions
        moved: Floats = positions - positions[0]
        if self.space == "object":
            return moved
        centre, radius = centre_and_radius(moved)
        return (moved - centre) * (self.size / (radius or self.size))

    def observe(self, take: Take) -> Observations:
        """At least two observations of a clean take: its start, a point every half scale, and its end."""
        rows = self._rows(take.times, self.place(take.positions), [filled_column(take, name) for name in self.columns])
        points = np.concatenate([self._walk(rows, rows[0], take.id), rows[-1:]])
        return Observations(self._values(points, ended=True), points[:, -1].copy())

    def backwards(self, values: Floats) -> Floats:
        """The observations (n, width) of the same path travelled from its end to its start."""
        turned, size = values[::-1].copy(), self.dimensions
        if self.space == "object":
            turned[:, :size] -= values[-1, :size]
        directed = 2 * size if self.direction_weight else size
        turned[:, size:directed] *= -1
        if "velocity" in self.features:
            turned[:, directed + len(self.columns) :][:, :size] *= -1
        return turned

    def _rows(self, times: Floats, positions: Floats, columns: list[Floats]) -> Floats:
        """What is walked along, in scales, with the time as the last column."""
        rows = np.empty((len(times), self.dimensions + len(columns) + 1))
        rows[:, : self.dimensions], rows[:, -1] = positions / self.scale, times
        for index, (name, column) in enumerate(zip(self.columns, columns, strict=True), self.dimensions):
            rows[:, index] = column / self.features[name]
        return rows

    def _walk(self, rows: Floats, first: Floats, take_id: str) -> Floats:
        from aptui.core.learning.kernels import walk

        for room in (512, 32_768, MOST_OBSERVATIONS):
            points = np.empty((room, rows.shape[1]))
            points[0] = first
            if (count := walk(rows, rows.shape[1] - 1, STEP, points)) < room:
                return points[:count]
        raise TakeTooLong(
            f"Take {take_id} travels over {MOST_OBSERVATIONS * STEP:,.0f} times the model's scale of {self.scale:.3g}. "
            "Check its unit and look for wild positions, or cut it into shorter takes."
        )

    def _values(self, points: Floats, ended: bool) -> Floats:
        """The observation at each point, from the two whole steps nearest it. With `ended`, the last is not whole."""
        count, dimensions = len(points), self.dimensions
        whole = count - 1 if ended and count > 2 else count
        span = min(whole - 1, 2)
        before = np.minimum(np.maximum(np.arange(-1, count - 1), 0), whole - 1 - span)
        after = before + span
        chords = points[after] - points[before]
        blocks = [points[:, :dimensions]]
        if self.direction_weight:
            blocks.append(chords[:, :dimensions] * (self.direction_weight / STEP / span))
        if self.features:
            blocks.append(points[:, dimensions:-1])
            velocity = _rate(chords)[:, :dimensions] * self.scale
            change = _rate(points[after] - points[after - 1]) - _rate(points[before + 1] - points[before])
            acceleration = _rate(np.column_stack([2 * change, chords[:, -1]]))[:, :dimensions] * self.scale
            derivatives = zip(DERIVATIVES, (velocity, acceleration), strict=True)
            blocks += [block / self.features[name] for name, block in derivatives if name in self.features]
        return np.concatenate(blocks, axis=1)


class ObservationStream:
    """Gives the observations of `Encoding.observe` sample by sample, one step late, all but the last two.

    Shape space needs the whole take, so it cannot be streamed.
    """

    def __init__(self, encoding: Encoding) -> None:
        if encoding.space == "shape":
            raise AptuiError("A model in shape space needs whole takes. Learn in world or object space to follow one.")
        self._encoding = encoding
        self._origin: Floats = np.zeros(encoding.dimensions)
        self._columns = dict.fromkeys(encoding.columns, np.nan)
        self._sample = self._points = np.empty((0, encoding.dimensions + len(encoding.columns) + 1))

    def add(self, time: float, position: Floats, extras: Mapping[str, float] | None = None) -> Observations:
        """The observations that this sample completes, often none. A missing column keeps its last value."""
        encoding = self._encoding
        for name in self._columns:
            if extras and np.isfinite(extras.get(name, np.nan)):
                self._columns[name] = extras[name]
        if not len(self._points):
            self._origin = position * float(encoding.space == "object")
        columns = [np.array([self._columns[name]]) for name in encoding.columns]
        sample = encoding._rows(np.array([time]), (position - self._origin)[None], columns)
        points = known = self._points
        if np.isfinite(sample).all():
            if len(known):
                walked = encoding._walk(np.concatenate([self._sample, sample]), known[-1], "in progress")
                points = np.concatenate([known[:-1], walked])
            self._sample, self._points = sample, points[-3:] if len(known) else sample
        if len(points) == len(known) or len(points) < 3:
            return Observations(np.empty((0, encoding.width)), np.empty(0))
        ready = slice(2 if len(known) == 3 else 0, -1)
        return Observations(encoding._values(points, ended=False)[ready], points[ready, -1])


def centre_and_radius(positions: Floats) -> tuple[Floats, float]:
    """The centre of a path and its root-mean-square radius, weighted by length so that speed plays no part."""
    lengths = step_lengths(positions)
    if not lengths.any():
        return positions[0], 0.0
    weights, middles = lengths / lengths.sum(), (positions[1:] + positions[:-1]) / 2
    centre = weights @ middles
    return centre, float(np.sqrt(weights @ (((middles - centre) ** 2).sum(axis=1) + lengths**2 / 12)))


def position_columns(name: str, dimensions: int) -> list[str]:
    """The extra columns of a take that hold another object's position."""
    return [f"{name}.{axis}" for axis in "xyz"[:dimensions]]


def filled_column(take: Take, name: str) -> Floats:
    """One of a take's extra columns, with its missing values interpolated."""
    column = take.extras.get(name, np.empty(0))
    known = np.isfinite(column)
    if not known.any():
        raise AptuiError(
            f"Take {take.id} has no values in a column {name!r}. Its extra columns are: "
            f"{', '.join(take.extras) or 'none'}. Add the column, or learn without it."
        )
    return column if known.all() else np.interp(take.times, take.times[known], column[known])


def _rate(changes: Floats) -> Floats:
    """Each row divided by its last column, the time that it took; zero where no time passed."""
    return changes / np.where(changes[:, -1:] > 0, changes[:, -1:], np.inf)
