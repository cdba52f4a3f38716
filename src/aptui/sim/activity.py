"""A long uncut activity with its true timeline, and no video."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from aptui.core.files import AnyPath
from aptui.core.motion import Track
from aptui.sim.scenarios import DISK, PARTS, Scenario, load_scenario
from aptui.sim.script import Go, goes, random_numbers
from aptui.sim.truth import TRACKING_NOISE, TRUTH_RATE, Truth, schedule


@dataclass(frozen=True, eq=False)
class Activity:
    """A track for each object, the disk's first. `truth.moves` is the timeline."""

    tracks: list[Track]
    truth: Truth


def simulate_activity(
    scenario: Scenario | AnyPath,
    seconds: float = 600.0,
    seed: int = 0,
    *,
    part: str = "legal",
    misfits: float = 0.1,
    stops: float = 0.0,
    returns: bool = False,
) -> Activity:
    """Moves of one part for about `seconds`, each replaced by an illegal one with the chance `misfits`.

    Between moves the disk is lost from view or, with `returns`, is carried to the next start in view.
    """
    scenario = load_scenario(scenario)
    rng = random_numbers(seed, len(PARTS) + 1)

    def script() -> Iterator[Go]:
        regular, illegal = (goes(scenario, name, seed, TRUTH_RATE, stops) for name in (part, "illegal"))
        while True:
            yield next(illegal if rng.random() < misfits else regular)

    truth = schedule(script(), returns, seconds)
    exact = [truth.track(name) for name in (DISK, *scenario.props)]
    tracks = [
        replace(track, positions=rng.normal(track.positions, TRACKING_NOISE), origin=scenario.name) for track in exact
    ]
    return Activity(tracks, truth)
