"""People who move the object: how each departs from the ideal route, and how they time it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.sequences import distance_along
from aptui.sim.scenarios import BACKWARDS, Scenario

_PLAN_RATE = 240.0
_EASING = 0.4
"""Seconds that a hand takes to reach its speed, or to stop."""
_SHORTEST_WAVE = 0.16
"""Metres. A hand wanders from the route in waves no shorter than this."""
_LIFTED = 0.03
"""Metres above the table from which the object is free to wander up and down."""
_RED_LIGHT_SECONDS = 3.0
_RED_LIGHT_AT = 0.75
"""How far along its first piece a take stops, if it stops."""


class TrueSegment(NamedTuple):
    """The time, in seconds, that a move spent on one piece."""

    primitive: str
    start: float
    end: float


@dataclass(frozen=True)
class Mover:
    """One person's habits. Lengths are in metres, and `speed` is in metres a second."""

    bias: tuple[float, float, float]
    speed: float
    wander: float
    rounding: float
    tremor: float
    tremor_hertz: float

    @classmethod
    def numbered(cls, seed: int, number: int) -> Self:
        """The same person whenever the seed and the number are the same."""
        rng = np.random.default_rng([seed, number])
        x, y, z = rng.uniform(-0.004, 0.004, 3)
        return cls(
            bias=(x, y, z),
            speed=rng.uniform(0.24, 0.38),
            wander=rng.uniform(0.002, 0.0035),
            rounding=rng.uniform(0.045, 0.07),
            tremor=rng.uniform(0.0001, 0.0005),
            tremor_hertz=rng.uniform(6, 10),
        )


@dataclass(frozen=True, eq=False)
class Plan:
    """A route as one mover means to follow it.

    `table` has a row every 1/240 s: x, y and z, then the `extras`, then the waves that a hand wanders by.
    `joints` are the times at which the pieces start, and the last one ends.
    """

    mover: Mover
    route: tuple[str, ...]
    extras: tuple[str, ...]
    table: Floats
    joints: Floats


@dataclass(frozen=True, eq=False)
class Performance:
    """One go at a plan, from rest to rest. Times start at 0, and `positions` has shape (n, 3)."""

    times: Floats
    positions: Floats
    extras: dict[str, Floats]
    segments: tuple[TrueSegment, ...]


def plan_route(scenario: Scenario, route: tuple[str, ...], mover: Mover, red_light: bool = False) -> Plan:
    """Time a route: a steady speed, eased at each stop, with the corners rounded."""
    corners = np.concatenate([scenario.path(step) for step in route])
    along = distance_along(corners)
    firsts = np.cumsum([0, *(len(scenario.path(step)) for step in route)])
    bounds = np.append(along[firsts[:-1]], along[-1])

    stops: list[tuple[float, float, dict[str, float]]] = []
    for step, first, after in zip(route, firsts, firsts[1:], strict=False):
        if pause := scenario.pieces[step.removeprefix(BACKWARDS)].pause:
            corner = after - 1 - pause.at if step.startswith(BACKWARDS) else first + pause.at
            stops.append((along[corner], pause.seconds + _EASING, pause.extras))
    if red_light:
        stops.append((_RED_LIGHT_AT * bounds[1], _RED_LIGHT_SECONDS + _EASING, {}))

    def arrival(distance: float) -> float:
        return distance / mover.speed + sum(seconds for place, seconds, _ in stops if place < distance)

    rounding = mover.rounding / mover.speed
    margin = (_EASING + rounding) / 2
    times = np.arange(
        -margin, arrival(along[-1]) + margin + sum(s for p, s, _ in stops if p == along[-1]), 1 / _PLAN_RATE
    )
    waited = np.zeros_like(times)
    extras = np.zeros((len(scenario.extras), len(times)))
    for place, seconds, peaks in stops:
        waited += (waiting := np.clip(times - arrival(place), 0, seconds))
        swell = np.minimum(1, 2 * np.sin(np.pi * waiting / seconds) ** 2)
        extras += np.outer([peaks.get(name, 0.0) for name in scenario.extras], swell)
    progress = _smooth(np.clip((times - waited) * mover.speed, 0, along[-1]), _EASING)
    positions = [_smooth(np.interp(progress, along, axis), rounding) for axis in corners.T]

    count = 2 + int(2 * along[-1] / _SHORTEST_WAVE)
    waves = np.cos(np.outer(np.arange(count), np.pi * progress / (along[-1] + _SHORTEST_WAVE) + 0.3))
    joints = np.array([0, *(arrival(bound) + margin for bound in bounds[1:-1]), times[-1] + margin])
    table = np.column_stack([*positions, *extras, *(waves * np.sqrt(2 / count))])
    return Plan(mover, route, scenario.extras, table, joints)


def perform(plan: Plan, rate: float, rng: np.random.Generator) -> Performance:
    """Follow a plan once, with this take's own tempo, wander and tremor, at `rate` samples a second."""
    mover, first_wave = plan.mover, 3 + len(plan.extras)
    tempo, hurry, *phases = rng.uniform(-1, 1, 5)
    times = np.arange(int(plan.joints[-1] * (1 + 0.12 * tempo) * rate) + 2) / rate
    share = times / times[-1]
    share += 0.2 * hurry * share * (1 - share)

    row = share * (len(plan.table) - 1)
    before = np.minimum(row.astype(np.intp), len(plan.table) - 2)
    rows = plan.table[before]
    rows += (row - before)[:, None] * (plan.table[before + 1] - rows)

    errors = rows[:, first_wave:] @ rng.normal(0, mover.wander, (rows.shape[1] - first_wave, 3)) + mover.bias
    held = np.minimum(1, np.minimum(times, times[::-1]) / _EASING)
    errors += (mover.tremor * held)[:, None] * np.sin(np.pi * np.add.outer(2 * mover.tremor_hertz * times, phases))
    errors[:, 2] *= np.minimum(1, rows[:, 2] / _LIFTED)

    joints = np.interp(plan.joints / plan.joints[-1], share, times).tolist()
    extras = {name: rows[:, 3 + column].copy() for column, name in enumerate(plan.extras)}
    return Performance(times, rows[:, :3] + errors, extras, tuple(map(TrueSegment, plan.route, joints, joints[1:])))


def carry(start: Floats, end: Floats, rate: float) -> Performance:
    """Lift the object, and put it down somewhere else by the shortest way, as between two demonstrations."""
    seconds = 0.8 + float(np.linalg.norm(end - start)) / 0.4
    times = np.arange(int(seconds * rate) + 1) / rate
    progress = ease(times / times[-1])
    positions = start + np.outer(progress, end - start)
    positions[:, 2] += 0.07 * np.sin(np.pi * progress)
    return Performance(times, positions, {}, ())


def ease(share: Floats) -> Floats:
    """The minimum-jerk way from 0 to 1, which hands follow closely (Flash and Hogan, 1985)."""
    return share**3 * (10 - 15 * share + 6 * share**2)


def _smooth(values: Floats, seconds: float) -> Floats:
    half = round(seconds * _PLAN_RATE / 2)
    window = np.hanning(2 * half + 1)
    return np.convolve(np.pad(values, half, mode="edge"), window / window.sum(), mode="valid")
