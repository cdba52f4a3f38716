"""Who moves the object along which route, in what order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.sim.movers import Mover, Performance, Plan, perform, plan_route
from aptui.sim.scenarios import PARTS, REACH, Scenario


@dataclass(frozen=True, eq=False)
class Go:
    """One performance of a route. `illegal_from` is in its own time, and `props` is where the other objects stand."""

    part: str
    label: str
    performance: Performance
    illegal_from: float | None
    props: dict[str, Floats]


def random_numbers(seed: int, *purpose: int) -> np.random.Generator:
    """A stream of its own for each purpose, so that asking for one thing never changes another."""
    if seed < 0:
        raise AptuiError(f"The seed is {seed}. Choose a whole number from 0 up.")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def goes(scenario: Scenario, part: str, seed: int, rate: float, stops: float = 0.0) -> Iterator[Go]:
    """Endless rounds of a part's routes, each round shuffled. A share `stops` of them wait at a red light.

    Mover 0 performs the part "train"; movers 1 and 2 take turns at the others.
    """
    routes = scenario.routes(part)
    if not routes:
        raise AptuiError(f"The scenario {scenario.name} has no {part} routes. Add some, or choose another part.")
    labels, rng = list(routes), random_numbers(seed, PARTS.index(part))
    faults = {label: scenario.first_illegal(route) for label, route in routes.items()}

    @cache
    def plan(label: str, mover: int, red_light: bool) -> Plan:
        return plan_route(scenario, routes[label], Mover.numbered(seed, mover), red_light)

    for round_number in count():
        for index in rng.permutation(len(labels)).tolist():
            label, mover = labels[index], 0 if part == "train" else 1 + (round_number + index) % 2
            planned = plan(label, mover, rng.random() < stops)
            done = perform(planned, rate, rng)
            shift = _shift(scenario, planned, rng) if scenario.scatter else np.zeros(3)
            joints = [*(segment.start for segment in done.segments), done.segments[-1].end]
            fault = faults[label]
            props = {name: shift + place for name, place in scenario.prop_places.items()}
            done = replace(done, positions=done.positions + shift)
            yield Go(part, label, done, None if fault is None else joints[fault], props)


def _shift(scenario: Scenario, plan: Plan, rng: np.random.Generator) -> Floats:
    """Where to put a route so that all of it stays in view."""
    path = plan.table[:, :2]
    low = np.maximum(-scenario.scatter, -REACH - path.min(axis=0))
    high = np.maximum(low, np.minimum(scenario.scatter, REACH - path.max(axis=0)))
    shift = rng.uniform(low, high)
    if scenario.surface == "chessboard":
        shift = (np.floor(shift / scenario.square) + 0.5) * scenario.square
    return np.append(shift, 0.0)
