import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.learning.generation.motions import generate
from aptui.core.learning.learner import learn
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.sim.takes import simulate_takes
from tests.core.learning.simulated import model_of, one_take


def speeds(take):
    return np.linalg.norm(np.gradient(take.positions, take.times, axis=0), axis=1)


@pytest.mark.parametrize("name", ["intersection", "chessboard", "roundabout", "pick-and-place", "cup"])
def test_every_action_is_accepted_as_itself_smooth_and_well_timed(name):
    model, train = model_of(name), simulate_takes(name, "train")
    for action in model.sketches:
        take = generate(model, action).take
        verdict, shown = model.evaluate(take), [each for each in train if each.label == action]
        assert (verdict.verdict, verdict.action, take.label) == ("known", action, action)
        assert np.diff(take.times) == pytest.approx(1 / 30)
        assert take.duration == pytest.approx(np.mean([each.duration for each in shown]), rel=0.05)
        assert np.std(np.diff(take.positions, 3, axis=0)) < np.std(np.diff(shown[0].positions, 3, axis=0))


@pytest.mark.parametrize("name", ["intersection", "chessboard", "roundabout", "pick-and-place"])
def test_routes_are_generated_without_labels_even_if_never_shown(name):
    model = model_of(name, labelled=False)
    unseen = [model.evaluate(take).route for take in simulate_takes(name, "unseen")]
    for route in [*(each.route for each in model.routes), *unseen]:
        verdict = model.evaluate(generate(model, route=route).take)
        assert (verdict.route, verdict.verdict) == (route, "new" if route in unseen else "known")


@pytest.mark.parametrize("shown", [True, False])
def test_a_pour_stops_at_the_bowl_and_tilts(shown):
    model = model_of("pick-and-place")
    route = model.evaluate(one_take("pick-and-place", "unseen", "pour-and-place-far")).route
    take = (generate(model, "pour-and-place-near") if shown else generate(model, route=route)).take
    still = (speeds(take) < 0.02) & (np.linalg.norm(take.positions - [-0.06, 0.14, 0.16], axis=1) < 0.03)
    assert still.sum() / 30 == pytest.approx(3, abs=0.6)
    assert take.extras["tilt"][still].max() == pytest.approx(100, abs=20)
    assert np.abs(take.extras["tilt"][[0, -1]]).max() < 1


def test_two_ways_round_an_obstacle_are_not_averaged_into_it():
    rng, u = np.random.default_rng(0), np.linspace(0, 1, 40)
    ways = [np.column_stack([u, side * np.sin(np.pi * u)]) + rng.normal(0, 0.005, 2) for side in [0.3, -0.3] * 5]
    model = learn([Take(str(number), u, way, "round") for number, way in enumerate(ways)])
    assert np.abs(generate(model, "round").take.positions[:, 1]).max() == pytest.approx(0.3, abs=0.03)


def test_variations_are_legal_repeatable_and_as_wide_as_the_spread():
    model = model_of("pick-and-place")
    typical = generate(model, "place-far")
    takes = [generate(model, "place-far", variation=number).take for number in range(30)]
    assert {(r.verdict, r.action) for r in model.evaluate_all(takes)} == {("known", "place-far")}
    assert np.array_equal(generate(model, "place-far", variation=3).take.positions, takes[3].positions)
    assert len({take.duration for take in takes}) > 3
    spread = typical.with_spread().extras["sd_x"][-1]
    assert 0.0005 < spread < 0.01
    assert np.std([take.positions[-1, 0] for take in takes]) == pytest.approx(spread, rel=0.4)


def test_it_ends_at_a_goal_or_refuses():
    model = model_of("pick-and-place")
    plain = generate(model, "place-far").take
    goal = plain.positions[-1] + [0.006, -0.004, 0]
    take = generate(model, "place-far", goal=goal, seconds=10, rate=100).take
    assert take.positions[[0, -1]] == pytest.approx(np.array([plain.positions[0], goal]))
    assert (len(take), take.duration) == (1001, 10)
    with pytest.raises(AptuiError, match="would reject"):
        generate(model, "place-far", goal=[1, 1, 1])


def test_the_motion_goes_where_its_frame_is():
    board = model_of("chessboard")
    action = next(iter(board.sketches))
    home = generate(board, action).take.positions
    assert generate(board, action, start=[5, 6, 0]).take.positions == pytest.approx(home - home[0] + [5, 6, 0])
    assert generate(board, action, goal=[5, 6, 0]).take.positions == pytest.approx(home - home[-1] + [5, 6, 0])

    cup = model_of("cup")
    take = generate(cup, "from-left", reference=[2, 3, 0]).take
    assert take.positions[-1] == pytest.approx([2, 3 - 0.065, 0], abs=0.01)
    assert cup.evaluate(take).verdict == "known"

    shapes = model_of("pick-and-place", space="shape")
    take = generate(shapes, "place-far", start=[0, 0, 0], goal=[47, 21, 0]).take
    assert take.positions[:, 2].max() == pytest.approx(13, abs=1.5)


def test_a_saved_model_generates_the_same(tmp_path):
    model = model_of("pick-and-place")
    model.save(tmp_path / "model.json")
    again = generate(Model.load(tmp_path / "model.json"), "place-near").take
    assert np.array_equal(again.positions, generate(model, "place-near").take.positions)


def test_a_named_route_is_an_action_and_a_primitive_is_part_of_a_motion():
    model = model_of("pick-and-place", labelled=False)
    route = model.routes[-1].route
    assert generate(model.name_route(route, "mine"), "mine").route == route
    assert 0 < generate(model, route=route[1:2]).take.duration < generate(model, route=route).take.duration


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"action": "juggle"}, "no action 'juggle'. Choose one of place-far"),
        ({"action": "place-far", "route": ["P1"]}, "one of them"),
        ({"route": []}, "route is empty"),
        ({"route": ["P1", "P1"]}, "P1 cannot follow P1"),
        ({"goal": [1, 2]}, "Give 3 numbers"),
        ({"reference": [0, 0, 0]}, "relative to no other object"),
        ({"rate": 0}, "must be positive"),
        ({"seconds": float("nan")}, "must be positive"),
        ({"seconds": 1e9}, "Lower the rate"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(AptuiError, match=message):
        generate(model_of("pick-and-place"), **arguments)


def test_a_route_may_be_one_text():
    model = model_of("intersection")
    route = model.routes[1].route
    assert generate(model, route=" ".join(route)).route == generate(model, route="2").route == route
