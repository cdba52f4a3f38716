"""Samples that arrive one by one."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.learning.encoding import position_columns
from aptui.core.learning.model import Model
from aptui.core.motion import Take


class Sample(NamedTuple):
    time: float
    position: Floats
    extras: Mapping[str, float]


class Intake:
    """Checks samples against a model, and puts them in its frame."""

    def __init__(self, model: Model) -> None:
        self._dimensions = model.dimensions
        self._columns = position_columns(model.relative_to, model.dimensions) if model.relative_to else []
        self._reference = np.full(model.dimensions, np.nan if model.relative_to else 0.0)
        self._latest = -np.inf

    def copy_of(self, time: float, position: ArrayLike, extras: Mapping[str, float] | None) -> Sample:
        """A sample that the caller can no longer change."""
        point = np.array(position, dtype=float)
        if point.shape != (self._dimensions,):
            raise AptuiError(
                f"A position has {point.size} numbers but the model is {self._dimensions}D. "
                "Use a model that was learned from the same cameras."
            )
        return Sample(float(time), point, dict(extras or {}))

    def in_frame(self, sample: Sample) -> Sample | None:
        """The sample relative to where the model's other object was last seen, or None if it is missing or late."""
        if self._columns:
            seen = np.array([sample.extras.get(name, np.nan) for name in self._columns])
            self._reference = np.where(np.isfinite(seen), seen, self._reference)
        position = sample.position - self._reference
        if not (self._latest < sample.time < np.inf and np.isfinite(position).all()):
            return None
        self._latest = sample.time
        return sample._replace(position=position)

    def as_take(self, samples: list[Sample], take_id: str = "") -> Take:
        times = np.array([sample.time for sample in samples])
        positions = np.array([sample.position for sample in samples]).reshape(-1, self._dimensions)
        names = dict.fromkeys(name for sample in samples for name in sample.extras)
        columns = {name: np.array([sample.extras.get(name, np.nan) for sample in samples], float) for name in names}
        return Take(take_id, times, positions, extras=columns)
