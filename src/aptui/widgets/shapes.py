"""What a plot can show. Points have shape (n, 2) or (n, 3), and a colour is any name that `look.colour` takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from aptui.core.arrays import Floats

SIGMAS = 2.0
"""How many standard deviations an ellipse or a spread reaches."""


@dataclass(frozen=True, eq=False)
class Trails:
    """Paths in one colour, broken where a point is NaN. The label is written half-way along the first."""

    paths: Sequence[Floats]
    colour: str = "faint"
    label: str = ""
    arrow: bool = False
    """Whether to show which way the first path runs."""
    thick: bool = False


@dataclass(frozen=True, eq=False)
class Gaussians:
    """An ellipse for each of `centres` (n, d) and `covariances` (n, d, d)."""

    centres: Floats
    covariances: Floats
    colour: str = "muted"


@dataclass(frozen=True, eq=False)
class Spread(Gaussians):
    """The outline of the band that the Gaussians along a motion sweep out."""


@dataclass(frozen=True, eq=False)
class Marker:
    """A symbol at a position of shape (d,), with a label beside it."""

    position: Floats
    colour: str = "strong"
    label: str = ""
    symbol: str = "●"


Shape = Trails | Gaussians | Marker


def same(one: Any, other: Any) -> bool:
    """Whether two shapes, arrays or sequences of them hold the same values. Arrays must not be changed in place."""
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other, equal_nan=True)
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, Shape):
        return all(same(getattr(one, field.name), getattr(other, field.name)) for field in fields(one))
    return bool(one == other)


def flattened(shape: Shape, axes: Floats) -> list[Floats]:
    """A shape's lines, each (n, 2), as seen along `axes` (2, 3). Points in two dimensions lie at z = 0."""
    if isinstance(shape, Marker):
        return [np.atleast_2d(axes[:, : len(shape.position)] @ shape.position)]
    if isinstance(shape, Trails):
        return [path @ axes[:, : path.shape[1]].T for path in shape.paths if len(path)]
    if not len(shape.centres):
        return []
    view = axes[:, : shape.centres.shape[1]]
    variances, directions = np.linalg.eigh(np.nan_to_num(view @ shape.covariances @ view.T))
    angles = np.linspace(0, 2 * np.pi, 25)
    circle = SIGMAS * np.column_stack([np.cos(angles), np.sin(angles)])
    radii = directions * np.sqrt(variances.clip(0))[:, None, :]
    return list((shape.centres @ view.T)[:, None, :] + circle @ radii.transpose(0, 2, 1))
