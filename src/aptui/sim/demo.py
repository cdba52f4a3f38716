"""The demo: simulated pixels through the real tracker, recorder and learner. The truth only scores them."""

from collections import defaultdict
from dataclasses import dataclass

from aptui.core.files import AnyPath
from aptui.core.learning.learner import LearnerSettings, learn
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent
from aptui.core.recording.recorder import record
from aptui.core.tracking.offline import track
from aptui.sim.scenarios import DISK, PARTS, RIGHT_VERDICTS, Scenario, load_scenario
from aptui.sim.scoring import match_takes, score_track
from aptui.sim.simulation import Simulation
from aptui.sim.truth import Move

THESIS_RESULTS = {
    "intersection": {"legal": "100%", "unseen": "8 of 8", "illegal": "8 of 8"},
    "chessboard": {"legal": "95.83%"},
}
"""As published, from real cameras."""


@dataclass(frozen=True)
class Tally:
    correct: int
    total: int


@dataclass(frozen=True)
class DemoReport:
    """A legal move counts as correct if it is `known`, on a route that only the same move took in training."""

    scenario: str
    frames: int
    tracking_rms_mm: float
    model: Model
    tallies: dict[str, Tally]


def learner_settings(scenario: Scenario) -> LearnerSettings:
    return LearnerSettings(space=scenario.space, relative_to=scenario.relative_to)


def run_demo(scenario: Scenario | AnyPath = "intersection", seed: int = 0, progress: Progress = silent) -> DemoReport:
    """Film every part of a scenario, learn from the training takes without their labels, and judge the rest."""
    scenario = load_scenario(scenario)
    simulation = Simulation(scenario, seed, [part for part in PARTS if scenario.count(part)])
    tracks = track(simulation.sources, simulation.objects, simulation.rig, progress).tracks
    takes = [take for take in record(tracks).takes if take.object == DISK]
    tests_begin = min((move.appears for move in simulation.truth.moves if move.part != "train"), default=float("inf"))
    model = learn(
        [take for take in takes if take.times[0] < tests_begin], learner_settings(scenario), progress=progress
    )
    disk = next(each for each in tracks if each.object == DISK)
    return DemoReport(
        scenario.name,
        sum(source.frame_count for source in simulation.sources),
        score_track(disk, simulation.truth).rms_mm,
        model,
        _tallies(model, match_takes(takes, simulation.truth), progress),
    )


def _tallies(model: Model, matches: list[tuple[Move, Take | None]], progress: Progress) -> dict[str, Tally]:
    recorded = [(move, take) for move, take in matches if take is not None]
    results = model.evaluate_all([take for _, take in recorded], progress=progress)
    trained, correct = defaultdict(set), dict.fromkeys(PARTS[1:], 0)
    for (move, _), result in zip(recorded, results, strict=True):
        if move.part == "train":
            trained[result.route].add(move.label)
        elif result.verdict == RIGHT_VERDICTS[move.part]:
            correct[move.part] += move.part != "legal" or trained[result.route] == {move.label}
    return {part: Tally(count, sum(move.part == part for move, _ in matches)) for part, count in correct.items()}
