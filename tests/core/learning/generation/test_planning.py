from functools import cache

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.learning.generation.motions import generate
from aptui.core.learning.generation.planning import plan
from aptui.core.learning.learner import learn
from aptui.core.motion import Take
from tests.core.learning.simulated import model_of, one_take

# How far each way between the same two places bulges, how many seconds it takes, and how often it is shown.
WAYS = {"short": (0.0, 9.0, 4), "quick": (0.45, 2.0, 4), "usual": (-0.3, 5.0, 9)}


@cache
def three_ways():
    rng, u, takes = np.random.default_rng(0), np.linspace(0, 1, 80), []
    for label, (bulge, seconds, count) in WAYS.items():
        path = np.column_stack([u, bulge * np.sin(np.pi * np.clip(1.6 * u - 0.3, 0, 1))])
        takes += [Take(f"{label}{n}", u * seconds, path + rng.normal(0, 0.004, 2), label) for n in range(count)]
    model = learn(takes)
    return model, {summary.action: summary.route for summary in model.routes}


@pytest.mark.parametrize(("by", "way"), [("time", "quick"), ("length", "short"), ("likelihood", "usual")])
def test_each_criterion_has_its_own_best_route(by, way):
    model, routes = three_ways()
    best = plan(model, [0, 0], [1, 0], by=by)
    assert best.route == routes[way]
    assert best.probability == pytest.approx(WAYS[way][2] / 17)
    take = generate(model, route=best.route).take
    assert best.length == pytest.approx(np.linalg.norm(np.diff(take.positions, axis=0), axis=1).sum(), rel=0.05)


def test_weights_steer_and_forbid():
    model, routes = three_ways()
    (own,) = set(routes["short"]) - set(routes["quick"]) - set(routes["usual"])
    assert plan(model, by="weights", weights={own: 0.1}).route == routes["short"]
    assert plan(model, by="length", weights={own: np.inf}).route == routes["usual"]
    with pytest.raises(AptuiError, match="No legal route"):
        plan(model, weights={routes["short"][0]: np.inf})


def test_it_finds_a_legal_route_that_was_never_shown():
    model, turn = model_of("roundabout"), one_take("roundabout", "unseen", "east-u-turn")
    best = plan(model, turn.positions[0], turn.positions[-1])
    verdict = model.evaluate(generate(model, route=best.route).take)
    assert (best.route, verdict.verdict) == (model.evaluate(turn).route, "new")
    assert best.seconds == pytest.approx(turn.duration, rel=0.5)
    assert plan(model, best.route[1], best.route[-2]).route == best.route[1:-1]


def test_places_are_in_the_models_frame():
    board, move = model_of("chessboard"), one_take("chessboard", "legal", next(iter(model_of("chessboard").sketches)))
    assert plan(board, move.positions[0] + 7, move.positions[-1] + 7).route == board.evaluate(move).route
    cup = model_of("cup")
    assert plan(cup, [4.82, 0, 0], reference=[5, 0.26, 0]).route == generate(cup, "from-left").route


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "cost"}, "Choose one of time"),
        ({"weights": {"P1": -1}}, "negative"),
        ({"origin": "P99"}, "no primitive"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(AptuiError, match=message):
        plan(three_ways()[0], **arguments)
