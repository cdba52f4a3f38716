from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hypothesis import given

from aptui.core.errors import AptuiError
from aptui.core.learning.building import build_model
from aptui.core.learning.learner import LearnerSettings, find_learner
from aptui.core.learning.states import StateGraph
from aptui.testing import PROPERTIES, Planted, Trial, check_learner, planted_grammar, planted_grammars, score_learner

THESIS_CANNOT = {"illegal_takes_are_rejected", "planted_primitives_are_recovered"}

default = find_learner("default")


def two_way(takes, settings, progress):
    """Forgets which way each edge leads, and where takes start and end."""
    model = default(takes, settings, progress)
    states, anywhere = model.states, range(len(model.states))
    edges = map(tuple, np.vstack([states.edges, states.edges[:, ::-1]]).tolist())
    return build_model(
        takes, model.encoding, StateGraph.of(states.means, states.covariances, edges, anywhere, anywhere)
    )


def first_take_only(takes, settings, progress):
    return default(takes[:1], settings, progress)


def fixed_size(takes, settings, progress):
    """Works only on takes the size of a table, in metres."""
    size = np.ptp(takes[0].positions, axis=0).max()
    return default(takes, settings, progress) if 0.1 < size < 2 else first_take_only(takes, settings, progress)


def restless(takes, settings, progress, calls=count(1)):  # noqa: B008 - it must remember
    return replace(default(takes, settings, progress), threshold=float(next(calls)) + 10)


def test_the_default_learner_has_every_property():
    check_learner("default", examples=20, shrink=False)


def test_the_thesis_learner_has_the_properties_documented():
    check_learner("thesis", *sorted(set(PROPERTIES) - THESIS_CANNOT), examples=8, shrink=False)


@pytest.mark.parametrize(
    ("learner", "broken"),
    [
        *(("thesis", name) for name in sorted(THESIS_CANNOT)),
        (two_way, "illegal_takes_are_rejected"),
        (two_way, "planted_primitives_are_recovered"),
        (first_take_only, "training_routes_are_legal"),
        (first_take_only, "legal_takes_are_accepted"),
        (fixed_size, "moving_changes_no_verdict"),
        (restless, "order_changes_nothing"),
    ],
)
def test_a_flawed_learner_is_caught(learner, broken):
    with pytest.raises(AssertionError, match=f"{broken} fails on planted_grammar"):
        check_learner(learner, broken, shrink=False)


def test_a_failure_shrinks_to_a_simple_case():
    def at_most_one_route(trial):
        assert len(trial.planted.scenario.legal) == 1, "it has several routes"

    with pytest.raises(AssertionError, match=r"\(1, 1, 2, loop=False.*seed 0, 3D: it has several routes"):
        check_learner("default", at_most_one_route)


def test_an_unknown_property_lists_the_choices():
    with pytest.raises(AptuiError, match="probabilities_sum_to_one"):
        check_learner("default", "is_good")


@given(planted_grammars())
def test_planted_pieces_are_longest_runs(scenario):
    for before, after in scenario.turns:
        if before and after:
            assert sum(a == before or b == after for a, b in scenario.turns) > 1


def test_scores_tell_good_learners_from_bad():
    good, bad = (
        score_learner(LearnerSettings(), "pick-and-place", count=9),
        score_learner(first_take_only, "pick-and-place"),
    )
    assert (good.primitives, good.true_primitives, good.legal, good.unseen, good.illegal) == (
        6,
        6,
        (30, 30),
        (1, 1),
        (4, 4),
    )
    assert good.route_agreement == 1 and good.segment_agreement > 0.8
    assert bad.legal.correct <= 10 and bad.route_agreement < 0.2 and bad.segment_agreement < 0.2


@pytest.mark.parametrize(
    "planted",
    [
        Planted(planted_grammar(2, 2, 3, loop=True, repeats=6), seed=0, flat=True),
        Planted(planted_grammar(3, 1, 2, loop=True), seed=3),
        Planted(planted_grammar(2, 1, 3, loop=True, spread=0.2, repeats=4), seed=9),
    ],
    ids=str,
)
def test_a_long_route_may_not_lack_its_first_or_last_primitive(planted):
    PROPERTIES["illegal_takes_are_rejected"](Trial("default", planted))
