"""What `learn` does for every learner, and what a model does."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from aptui.core.errors import AptuiError, Cancelled
from aptui.core.learning.building import build_model
from aptui.core.learning.encoding import Encoding
from aptui.core.learning.evaluation import confusion
from aptui.core.learning.learner import learn
from aptui.core.learning.states import StateGraph
from tests.core.learning.drawn import BEND, backwards, draw, drawn, verdicts

LEFT, RIGHT, AHEAD = ([(0, 0), (1, 0), end] for end in ((1, 1), (1, -1), (2, 0)))
CROSSING = [(1.5, -1), (1.5, 1)]


@pytest.fixture(scope="module")
def fork():
    return learn(drawn(LEFT, 5, label="left", unit="m") + drawn(RIGHT, 4, first=10, label="right"))


def test_a_legal_take_has_its_action_route_and_timed_segments(fork):
    result = fork.evaluate(draw(RIGHT, 50))
    assert (result.verdict, result.action, result.fault) == ("known", "right", None)
    assert [fork.grammar.by_id[step].name for step in result.route] == ["east", "south"]
    times = [(segment.start, segment.end) for segment in result.segments]
    np.testing.assert_allclose(times, [(0, 1), (1, 2)], atol=0.1)


@pytest.mark.parametrize(
    ("corners", "kind", "words", "place"),
    [
        (AHEAD, "path", "leaves the path in P1 (east)", (1.1, 0)),
        (LEFT[::-1], "direction", "against the direction", (1, 1)),
        ([(0, 0), (0.6, 0)], "end", "stops short in P1", (0.6, 0)),
        ([(0.6, 0), *LEFT[1:]], "start", "starts in P1", (0.6, 0)),
        ([(-1, 0), *LEFT[1:]], "start", "starts away", (-1, 0)),
        ([*LEFT, (1, 2)], "end", "past the end", (1, 1.2)),
        ([(5, 5), (6, 5)], "path", "no learned path", (5, 5)),
    ],
)
def test_an_invalid_take_says_what_went_wrong_and_where(fork, corners, kind, words, place):
    result = fork.evaluate(draw(corners, 50))
    assert (result.verdict, result.fault.kind) == ("invalid", kind)
    assert result.score > 1
    assert words in result.reason
    np.testing.assert_allclose(result.fault.position, place, atol=0.25)


def test_turning_where_two_paths_only_cross_is_a_forbidden_turn():
    model = learn(drawn([(0, 0), (3, 0)]) + drawn(CROSSING, first=10))
    assert model.evaluate(draw([(0, 0), (1.5, 0), (1.5, 1)])).fault.kind == "turn"


def test_a_fragment_that_stops_at_a_fork_fits_both_branches():
    model = learn(drawn(LEFT) + drawn(RIGHT, first=10), partial=True)
    result = model.evaluate(draw([(0.3, 0), (1, 0), (1, 0.02)], 50))
    assert (result.route, len(result.fits)) == (("P1",), 2)


def test_tolerance_moves_the_line_without_learning_again(fork):
    take = draw(np.add(LEFT, 0.07), 50)
    assert [fork.evaluate(take, tolerance).verdict for tolerance in (0.2, 5)] == ["invalid", "known"]
    with pytest.raises(AptuiError, match="positive"):
        fork.evaluate(take, 0)


def test_a_take_too_short_to_judge_does_not_stop_the_batch(fork, caplog):
    take = draw(LEFT, 50)
    lone, empty = replace(take.select(slice(1)), id="lone"), take.select(slice(0))
    assert verdicts(fork, [lone, empty, take]) == ["invalid", "invalid", "known"]
    assert "lone" in caplog.text


def test_takes_of_another_dimension_or_unit_are_refused(fork, caplog):
    with pytest.raises(AptuiError, match="is 3D but the model is 2D"):
        fork.evaluate(draw([(0, 0, 0), (1, 0, 0)]))
    with pytest.raises(AptuiError, match="unit mm but the model has m"):
        fork.evaluate(draw(LEFT, unit="mm"))
    fork.evaluate_all([draw(np.multiply(LEFT, 100))])
    assert "same unit" in caplog.text


@pytest.mark.parametrize(
    ("takes", "choices", "words"),
    [
        ([], {}, "at least one take"),
        ([draw([(0, 0), (0, 0)], wobble=0)], {}, "Nothing moves"),
        ([draw(BEND), draw([(0, 0, 0), (1, 1, 1)], 1)], {}, "t1 is 3D"),
        ([draw(BEND, unit="m"), draw(BEND, 1, unit="mm")], {}, "t1 is in mm"),
        ([draw(BEND, object="red"), draw(BEND, 1, object="blue")], {}, "--object: blue, red"),
        ([draw(BEND, object="red")], {"object": "blue"}, "--object: red"),
        (drawn(BEND), {"relative_to": "cup"}, "cup.x, cup.y"),
        (drawn(BEND), {"keep": ["t9"]}, "take t9"),
        (drawn(BEND), {"features": ["grip"]}, "column 'grip'"),
        (drawn(BEND), {"detail": 0}, "detail"),
        (drawn(BEND), {"partial": True, "space": "object"}, "world space"),
        (drawn(BEND), {"parameters": {"k": 1}}, "no parameter 'k'"),
        (drawn(BEND), {"method": "best"}, "package.module:name"),
        (drawn(BEND), {"method": "no.such:thing"}, "Cannot load"),
    ],
)
def test_mistakes_name_their_cause(takes, choices, words):
    with pytest.raises(AptuiError, match=words):
        learn(takes, **choices)


def test_one_objects_takes_are_learned_and_selected():
    takes = drawn(LEFT, object="red") + drawn(RIGHT, first=10, object="blue")
    model = learn(takes, object="blue")
    assert (model.object, model.takes) == ("blue", 4)
    assert verdicts(model, model.select(takes)) == ["known"] * 4
    assert verdicts(model, model.select(takes, "red")) == ["invalid"] * 4


def test_another_objects_takes_give_the_frame():
    def visit(seed, cup, miss=0):
        hand = draw(np.add([(-1, 0), (0, miss)], cup), seed, object="hand", origin=f"day {seed}")
        return [hand, draw([cup, cup], seed, name=f"cup{seed}", wobble=0, object="cup", origin=hand.origin)]

    model = learn([take for seed in range(4) for take in visit(seed, (seed, -seed))], relative_to="cup")
    assert (model.object, len(model.routes)) == ("hand", 1)
    assert verdicts(model, model.select(visit(8, (9, 9)) + visit(9, (9, 9), miss=0.6))) == ["known", "invalid"]


def test_ids_and_names_survive_more_takes(fork):
    left, north = fork.routes[0].route, fork.grammar.find("north").id
    named = fork.rename_primitive("north", "ramp").name_route(left, "to town")
    more = drawn(LEFT, 6) + drawn(RIGHT, 6, first=10) + drawn([(3, 3), (4, 3)], 9, first=20, unit="m")
    model = learn(more, previous=named)
    assert model.grammar.find("ramp").id == north
    assert (model.evaluate(draw(LEFT, 50)).route, model.evaluate(draw(LEFT, 50)).action) == (left, "to town")
    assert model.routes[0].route == ("P4",)


def test_names_that_no_longer_match_anything_are_reported(fork, caplog):
    model = learn(drawn([(7, 7), (8, 7)], unit="m"), previous=fork.rename_primitive("P2", "ramp"))
    assert list(model.grammar.by_id) == ["P1"]
    assert "ramp (P2)" in caplog.text


def test_two_primitives_cannot_share_a_name(fork):
    with pytest.raises(AptuiError, match="no other primitive"):
        fork.rename_primitive("north", "south")


def test_routes_are_summarised_and_labels_compared(fork):
    assert [(each.action, each.count, each.duration, len(each.examples)) for each in fork.routes] == [
        ("left", 5, 2, 3),
        ("right", 4, 2, 3),
    ]
    table = confusion(fork.evaluate_all([draw(LEFT, label="left"), draw(RIGHT, label="left"), draw(LEFT)]))
    assert (table.actions, table.counts.tolist(), table.correct) == (("left", "right"), [[1, 1]], 1)


def along_the_first_take(takes, settings, progress):
    """A learner whose states know position alone."""
    encoding = Encoding(takes[0].dimensions, scale=0.1, direction_weight=0)
    means = encoding.observe(takes[0]).values[::2]
    chain = [(state, state + 1) for state in range(len(means) - 1)]
    return build_model(takes, encoding, StateGraph.of(means, np.eye(2), chain, [0], [len(means) - 1]))


def test_a_learner_of_ones_own_is_found_by_name():
    model = learn(drawn(BEND, label="bend"), method=f"{__name__}:along_the_first_take")
    assert verdicts(model, [draw(BEND, 9), backwards(draw(BEND, 9))]) == ["known", "invalid"]
    assert model.evaluate(draw(BEND, 9)).action == "bend"


def test_a_model_can_cross_between_processes_and_learning_can_be_cancelled(fork):
    assert pickle.loads(pickle.dumps(fork)).evaluate(draw(LEFT)) == fork.evaluate(draw(LEFT))

    def cancel(stage, done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        learn(drawn(BEND), progress=cancel)
