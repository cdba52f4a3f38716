"""Simulated takes with their true segments, and no video."""

from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.learning.encoding import position_columns
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent
from aptui.core.sequences import step_lengths
from aptui.sim.movers import TrueSegment
from aptui.sim.scenarios import DISK, PARTS, Scenario, load_scenario
from aptui.sim.script import Go, goes, random_numbers
from aptui.sim.truth import RATE, TRACKING_NOISE, UNIT

MOST_TAKES = 1_000_000
DECIMALS = 5
"""Of metres and seconds. More would only lengthen files."""
_FRAGMENT_SHARES = (0.35, 0.7)
"""The least and the most of its path that a fragment keeps."""


@dataclass(frozen=True, eq=False)
class TrueTake(Take):
    """A take, and the truth about it.

    `illegal_from` is the time of the first illegal sample: the last one if the take stops short, and None
    if it is legal. Where a prop stood is in extra columns such as "cup.x".
    """

    part: str = ""
    segments: tuple[TrueSegment, ...] = ()
    illegal_from: float | None = None

    @property
    def route(self) -> tuple[str, ...]:
        return tuple(segment.primitive for segment in self.segments)


def simulate_takes(
    scenario: Scenario | AnyPath,
    part: str = "train",
    count: int | None = None,
    seed: int = 0,
    *,
    misfits: float = 0.0,
    fragments: float = 0.0,
    stops: float = 0.0,
    progress: Progress = silent,
) -> list[TrueTake]:
    """Takes of one part, as a good tracker would give them: 3D, in metres, at 30 samples a second from time 0.

    `count` defaults to the scenario's own. The three shares, from 0 to 1, make the takes untidy: `misfits` are
    replaced by illegal moves, `fragments` lose their start, their end or both, and `stops` wait for three seconds.
    """
    scenario = load_scenario(scenario)
    usual = scenario.count(part)
    count = usual if count is None else count
    if not 0 <= count <= MOST_TAKES:
        raise AptuiError(f"Cannot simulate {count:,} takes. Ask for at most {MOST_TAKES:,}.")
    rng = random_numbers(seed, len(PARTS), PARTS.index(part))
    misfit, fragment = (rng.permutation(count) < round(share * count) for share in (misfits, fragments))
    regular, illegal = (goes(scenario, name, seed, RATE, stops) for name in (part, "illegal"))
    takes = []
    for number in range(count):
        if number % 1000 == 0:
            progress("Simulating", number, count)
        go = next(illegal if misfit[number] else regular)
        take = _observe(go, f"{part}-{number + 1:0{len(str(count))}}", scenario.name, rng)
        takes.append(_fragment(take, rng) if fragment[number] else take)
    return takes


def _observe(go: Go, take_id: str, origin: str, rng: np.random.Generator) -> TrueTake:
    done = go.performance
    positions = (done.positions + rng.normal(0, TRACKING_NOISE, done.positions.shape)).round(DECIMALS)
    extras = done.extras | {
        column: np.full(len(positions), value)
        for name, place in go.props.items()
        for column, value in zip(position_columns(name, 3), place, strict=True)
    }
    return TrueTake(
        take_id, done.times, positions, go.label, DISK, origin, UNIT, extras,
        go.part, done.segments, _first_sample(done.times, go.illegal_from),
    )  # fmt: skip


def _first_sample(times: Floats, time: float | None) -> float | None:
    return None if time is None else float(times[np.searchsorted(times[:-1], time)])


def _fragment(take: TrueTake, rng: np.random.Generator) -> TrueTake:
    along = step_lengths(take.positions).cumsum()
    kept = rng.uniform(*_FRAGMENT_SHARES)
    # A window that may overhang either end, so that the ends of a route are seen about as often as its middle.
    start = np.clip(rng.uniform(-kept / 2, 1 - kept / 2), 0, 1 - kept)
    first, last = np.searchsorted(along / along[-1], [start, start + kept])
    part = take.select(slice(first, last + 2))
    begin, end = part.times[[0, -1]].tolist()
    segments = [TrueSegment(name, max(a, begin), min(b, end)) for name, a, b in take.segments if a < end and b > begin]
    illegal_from = None if take.illegal_from is None or take.illegal_from > end else max(take.illegal_from, begin)
    return replace(part, segments=tuple(segments), illegal_from=illegal_from)
