"""Properties and scores for any learner. Install the `testing` extra for Hypothesis."""

from aptui.testing.checking import check_learner
from aptui.testing.properties import PROPERTIES
from aptui.testing.scores import LearnerScore, Tally, score_learner
from aptui.testing.strategies import Planted, planted_grammar, planted_grammars, planted_takes
from aptui.testing.trial import Trial

__all__ = [
    "PROPERTIES",
    "LearnerScore",
    "Planted",
    "Tally",
    "Trial",
    "check_learner",
    "planted_grammar",
    "planted_grammars",
    "planted_takes",
    "score_learner",
]
