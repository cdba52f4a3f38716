"""Sketches: timed control points that a smooth motion is drawn through. A model keeps one for each action."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.learning.encoding import Encoding, filled_column
from aptui.core.motion import Take
from aptui.core.sequences import distance_along

POINTS = 64
MOST_AVERAGED = 200  # Takes of one action. More would hardly move their mean.


@dataclass(frozen=True, eq=False)
class Sketch:
    """Control points in the model's space: `times` (n,) from 0, `positions` (n, D) and each of `extras` (n,).

    `spreads` (n, D, D) is the covariance of takes about each point, and `tempo` the standard deviation of the
    logarithm of their durations.
    """

    times: Floats
    positions: Floats
    spreads: Floats
    extras: Mapping[str, Floats]
    tempo: float = 0.0

    def __post_init__(self) -> None:
        count, size = self.positions.shape
        shapes = [
            (self.spreads, (count, size, size)),
            *((each, (count,)) for each in (self.times, *self.extras.values())),
        ]
        if count < 2 or any(array.shape != shape for array, shape in shapes):
            raise ValueError("a sketch's arrays do not agree")

    @property
    def progress(self) -> Floats:
        """The share of the path that lies behind each point."""
        return _progress(self.positions)

    def to_json(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("times", "positions", "spreads")}
        return {**arrays, "extras": {name: each.tolist() for name, each in self.extras.items()}, "tempo": self.tempo}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        times, positions, spreads = (np.array(stored[name], float) for name in ("times", "positions", "spreads"))
        extras = {name: np.array(each, float) for name, each in stored["extras"].items()}
        return cls(times, positions, spreads, extras, float(stored["tempo"]))


def sketch_actions(takes: Sequence[Take], encoding: Encoding) -> dict[str, Sketch]:
    """The mean of each label's takes, which must be clean.

    States are shared between actions, so they know only the average pace at a place. This keeps each action's own.
    """
    groups = defaultdict[str, list[Take]](list)
    for take in takes:
        if take.label:
            groups[take.label].append(take)
    return {
        label: _mean(group[:: 1 + len(group) // MOST_AVERAGED], encoding) for label, group in sorted(groups.items())
    }


def _mean(takes: Sequence[Take], encoding: Encoding) -> Sketch:
    names = [
        name for name in sorted(takes[0].extras) if all(np.isfinite(t.extras.get(name, np.nan)).any() for t in takes)
    ]
    rows = []
    for take in takes:
        positions, shares = encoding.place(take.positions), (take.times - take.times[0]) / take.duration
        # Matching takes by time alone would round their corners, and by distance alone would lose their pauses.
        phase = (shares + _progress(positions)) / 2
        columns = (shares, *positions.T, *(filled_column(take, name) for name in names))
        rows.append([np.interp(np.linspace(0, 1, POINTS), phase, column) for column in columns])
    mean, size = np.mean(rows, axis=0), encoding.dimensions
    deviations = (np.array(rows) - mean)[:, 1 : 1 + size]
    spreads = np.einsum("tin,tjn->nij", deviations, deviations) / max(len(takes) - 1, 1)
    seconds = np.log([take.duration for take in takes])
    extras = dict(zip(names, mean[1 + size :], strict=True))
    return Sketch(mean[0] * np.exp(seconds.mean()), mean[1 : 1 + size].T, spreads, extras, float(seconds.std()))


def _progress(positions: Floats) -> Floats:
    along = distance_along(positions)
    return along / along[-1] if along[-1] else np.linspace(0, 1, len(along))
