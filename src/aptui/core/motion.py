"""Tracks and takes: where an object was, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.errors import AptuiError

LONGEST_FILLED_GAP = 0.5
"""Seconds. A shorter loss of the object is filled in; a longer one leaves no samples."""

DERIVED_COLUMNS = ("vx", "vy", "vz", "ax", "ay", "az", "size", "sigma")
"""The extras of a refined track, in its own unit and seconds. `size` is a diameter. Flat tracks have no z columns."""


@dataclass(frozen=True, eq=False)
class Take:
    """One motion.

    `times` has shape (n,), in seconds, and `positions` (n, 2) or (n, 3). Each of `extras` is a further
    column of shape (n,), such as a gripper's opening. Text that is not known is empty.
    """

    id: str
    times: Floats
    positions: Floats
    label: str = ""
    object: str = ""
    origin: str = ""
    unit: str = ""
    extras: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Lists, columns of data frames and numbers as names are taken too. Arrays that do not match are refused."""
        times, positions = np.asarray(self.times, float), np.asarray(self.positions, float)
        extras = {name: np.asarray(column, float) for name, column in self.extras.items()}
        shapes = {times.shape, positions.shape[:-1], *(column.shape for column in extras.values())}
        if times.ndim != 1 or len(shapes) > 1:
            found = "".join(f", {name} {column.shape}" for name, column in extras.items())
            raise AptuiError(
                f"The arrays of take {self.id} do not match: times {times.shape}, positions {positions.shape}{found}. "
                "Give n times, then positions of shape (n, 2) or (n, 3), and n values for each extra column."
            )
        label = "" if self.label is None else str(self.label)
        vars(self).update(id=str(self.id), label=label, times=times, positions=positions, extras=extras)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def dimensions(self) -> int:
        return int(self.positions.shape[1])

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0]) if len(self) else 0.0

    def select(self, samples: slice | Bools | Ints) -> Self:
        """The same take with only some of its samples."""
        extras = {name: column[samples] for name, column in self.extras.items()}
        return replace(self, times=self.times[samples], positions=self.positions[samples], extras=extras)


@dataclass(frozen=True, eq=False)
class Track:
    """An object's positions over a whole recording.

    `frames` counts the first source's frames, `times` is in seconds since its frame 0, and `seen` is false
    where a short gap was filled. `positions` has shape (n, 2) or (n, 3), and each of `extras` (n,).
    If the file named no object, `named` is false and `object` is the track's id there.
    """

    object: str
    frames: Ints
    times: Floats
    positions: Floats
    seen: Bools
    origin: str = ""
    unit: str = ""
    extras: Mapping[str, Floats] = field(default_factory=dict)
    named: bool = True

    def __len__(self) -> int:
        return len(self.times)

    def as_take(self, take_id: str, label: str = "") -> Take:
        """The whole track as one take."""
        return Take(take_id, self.times, self.positions, label, self.object, self.origin, self.unit, self.extras)
