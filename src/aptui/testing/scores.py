"""How well a learner does on a simulated scenario."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from time import process_time
from typing import NamedTuple

import numpy as np

from aptui.core.files import AnyPath
from aptui.core.learning.evaluation import Evaluation
from aptui.sim.scenarios import RIGHT_VERDICTS, Scenario, load_scenario
from aptui.sim.takes import TrueTake, simulate_takes
from aptui.testing.strategies import Planted
from aptui.testing.trial import AnyLearner, Trial


class Tally(NamedTuple):
    correct: int
    total: int


@dataclass(frozen=True)
class LearnerScore:
    """Verdicts are correct if "known" for `legal` takes, "new" for `unseen` and "invalid" for `illegal` ones.

    The agreements are adjusted Rand indices over the legal takes, 1 at best and 0 by chance: of each sample's
    primitive with its true piece, and of each take's route with its true route. `seconds` is CPU time to learn.
    """

    primitives: int
    true_primitives: int
    legal: Tally
    unseen: Tally
    illegal: Tally
    segment_agreement: float
    route_agreement: float
    seconds: float


def score_learner(
    learner: AnyLearner = "default",
    scenario: Scenario | AnyPath = "intersection",
    count: int | None = None,
    seed: int = 0,
) -> LearnerScore:
    """Learn from `count` training takes, the same that `aptui simulate --takes-only` writes, and judge the others."""
    from sklearn.metrics import adjusted_rand_score

    scenario = load_scenario(scenario)
    trial, train = Trial(learner, Planted(scenario, seed)), simulate_takes(scenario, "train", count, seed)
    start = process_time()
    model = trial.learn(train)
    seconds = process_time() - start
    judged = list(zip(trial.tests, model.evaluate_all(trial.tests), strict=True))
    correct = Counter(take.part for take, result in judged if result.verdict == RIGHT_VERDICTS[take.part])
    legal = [(take, result) for take, result in judged if take.part == "legal"]
    routes = [(" ".join(take.route), " ".join(result.route)) for take, result in legal]
    return LearnerScore(
        primitives=len(model.grammar.primitives),
        true_primitives=len(scenario.primitives),
        **{part: Tally(correct[part], scenario.count(part)) for part in ("legal", "unseen", "illegal")},
        segment_agreement=float(adjusted_rand_score(*zip(*sample_primitives(legal), strict=True))),
        route_agreement=float(adjusted_rand_score(*zip(*routes, strict=True))),
        seconds=seconds,
    )


def sample_primitives(judged: Sequence[tuple[TrueTake, Evaluation]]) -> list[tuple[str, str]]:
    """The true piece and the primitive found, for each sample of each take that has segments."""
    pairs: list[tuple[str, str]] = []
    for take, result in judged:
        if result.segments:
            true, found = (
                [segments[index].primitive for index in np.searchsorted([s.end for s in segments[:-1]], take.times)]
                for segments in (take.segments, result.segments)
            )
            pairs += zip(true, found, strict=True)
    return pairs
