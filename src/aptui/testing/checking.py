"""Searching for a planted grammar on which a learner breaks a property."""

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.testing.properties import PROPERTIES, Property
from aptui.testing.strategies import Planted, planted_takes
from aptui.testing.trial import AnyLearner, Trial


def check_learner(
    learner: AnyLearner,
    *properties: Property | str,
    examples: int = 25,
    cases: st.SearchStrategy[Planted] | None = None,
    shrink: bool = True,
) -> None:
    """Raise AssertionError if the learner breaks one of the properties, given by name or as functions; by default all.

    The error names the property and the case: with `shrink`, the simplest that still fails. `cases` defaults to
    `planted_takes()`. The search is seeded, so that a run can be repeated.
    """
    if unknown := [name for name in properties if isinstance(name, str) and name not in PROPERTIES]:
        raise AptuiError(f"There is no property {unknown[0]!r}. Choose from {', '.join(PROPERTIES)}.")
    chosen = [PROPERTIES[each] if isinstance(each, str) else each for each in properties or PROPERTIES]

    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.nested_given],
    )
    @given(planted_takes() if cases is None else cases)
    def holds(planted: Planted) -> None:
        trial = Trial(learner, planted)
        for check in chosen:
            try:
                check(trial)
            except AssertionError as failure:
                raise AssertionError(f"{check.__name__} fails on {planted}: {failure}") from failure

    holds()
