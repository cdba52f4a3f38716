"""What goes wrong in a real room, and the scene that results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from math import cos, sin
from typing import Self

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.sim.renderer import Colour, Scene, Spot
from aptui.sim.scenarios import DISK

Places = Callable[[float], dict[str, Floats]]
"""Where each object in view is at a time."""

DISK_RADIUS = 0.022
LATENESS = 0.12
"""Seconds by which a late camera's pictures lag behind their timestamps."""
_SHUTTER = 1 / 40

DISK_COLOUR = (215, 105, 25)
_PROP_COLOURS = ((35, 200, 235), (70, 175, 45), (170, 50, 200))
_SKIN = (128, 152, 205)
_SLEEVE = (70, 66, 72)


@dataclass
class Faults:
    """Switches that may be changed at any moment, from any thread. They act on the frames rendered from then on."""

    hand: bool = False
    """A hand holds the disk. It hides a changing part of it, and for a moment every few seconds nearly all."""
    shadows: bool = False
    """The disk casts a shadow, and a large one drifts over the table and all that is on it."""
    light: bool = False
    """The room's light swells and fades."""
    late: bool = False
    """The last camera lags by `LATENESS`."""
    lookalike: bool = False
    """A slightly smaller disk of the same colour lies near a corner of the table."""
    blur: bool = False
    """A slow shutter smears the disk."""

    @classmethod
    def named(cls, names: Iterable[str]) -> Self:
        """Faults with these switched on."""
        known, chosen = [field.name for field in fields(cls)], dict.fromkeys(names, True)
        if unknown := [name for name in chosen if name not in known]:
            raise AptuiError(f"There is no fault {unknown[0]!r}. Choose from {', '.join(known)}.")
        return cls(**chosen)


def compose(places_at: Places, time: float, faults: Faults) -> Scene:
    """Everything over the table at one time."""
    places = places_at(time)
    disk = places.pop(DISK, None)
    spots = [_disk(place, colour) for place, colour in zip(places.values(), _PROP_COLOURS, strict=False)]
    if faults.lookalike:
        spots.append(Spot(np.array([0.24, 0.22, 0]), (0.9 * DISK_RADIUS,) * 2, DISK_COLOUR))
    if disk is not None:
        if faults.shadows:
            under = np.array([disk[0] + 0.008 + 0.3 * disk[2], disk[1] + 0.006 + 0.2 * disk[2], 0])
            spots.append(Spot(under, (1.1 * DISK_RADIUS,) * 2, (0, 0, 0), opacity=0.35, softness=0.5))
        earlier = places_at(time - _SHUTTER).get(DISK) if faults.blur else None
        spots.append(_disk(disk, DISK_COLOUR, None if earlier is None else disk - earlier))
        if faults.hand:
            spots += _hand(disk, time)
    if faults.shadows:
        drifting = np.array([0.25 * sin(0.5 * time), 0.18 * cos(0.31 * time), 0])
        spots.append(Spot(drifting, (0.11, 0.16), (0, 0, 0), opacity=0.4, softness=0.6))
    return Scene(spots, 1 - 0.2 * (1 - cos(0.7 * time)) if faults.light else 1.0)


def _disk(place: Floats, colour: Colour, smear: Floats | None = None) -> Spot:
    return Spot(place, (DISK_RADIUS, DISK_RADIUS), colour, smear=smear)


def _hand(disk: Floats, time: float) -> list[Spot]:
    """An arm from the near side of the table, with two fingers on the disk's rim."""
    slip = 0.005 * sin(2.3 * time) + 0.045 * max(0.0, -cos(1.3 * time)) ** 60
    fingertips = disk + np.array([0.004 * sin(1.1 * time), slip - 0.012, 0.008])
    return [
        Spot(fingertips + np.array(offset), radii, colour)
        for offset, radii, colour in (
            ((0.006, -0.24, 0.02), (0.036, 0.16), _SLEEVE),
            ((0.004, -0.078, 0.015), (0.038, 0.048), _SKIN),
            ((-0.009, -0.032, 0), (0.009, 0.032), _SKIN),
            ((0.009, -0.029, 0), (0.009, 0.034), _SKIN),
        )
    ]
