"""A learner, tried on one set of simulated takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.learner import Learner, LearnerSettings, learn
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.sim.scenarios import PARTS
from aptui.sim.takes import TrueTake
from aptui.testing.strategies import Planted

AnyLearner = Learner | LearnerSettings | str
"""A function, settings that name a method, or a method: "default", "thesis" or "package.module:name"."""


@dataclass(frozen=True)
class Trial:
    """Learns once, when first asked, so that many properties can share the work."""

    learner: AnyLearner
    planted: Planted

    def learn(self, takes: Sequence[Take]) -> Model:
        """Learn afresh, in the scenario's space."""
        scenario, learner = self.planted.scenario, self.learner
        settings = learner if isinstance(learner, LearnerSettings) else LearnerSettings()
        method = learner if isinstance(learner, str) else settings.method
        function = learner if callable(learner) else None
        return learn(
            takes, settings, learner=function, method=method, space=scenario.space, relative_to=scenario.relative_to
        )

    @cached_property
    def train(self) -> list[TrueTake]:
        return self.planted.takes("train")

    @cached_property
    def model(self) -> Model:
        return self.learn(self.train)

    @cached_property
    def tests(self) -> list[TrueTake]:
        """The legal, unseen and illegal takes, by other movers."""
        return [take for part in PARTS[1:] for take in self.planted.takes(part)]

    @cached_property
    def results(self) -> list[Evaluation]:
        """The model's evaluation of each of `tests`."""
        return self.model.evaluate_all(self.tests)
