"""What the default learner finds. Its general properties are tested with `aptui.testing`."""

from dataclasses import replace

import numpy as np
import pytest

from aptui.core.learning.default import growing
from aptui.core.learning.default import learner as default
from aptui.core.learning.encoding import Encoding
from aptui.core.learning.learner import learn
from aptui.sim.takes import simulate_takes
from tests.core.learning.drawn import BEND, backwards, draw, drawn, stirred, verdicts
from tests.core.learning.simulated import model_of


@pytest.mark.parametrize(
    ("scenario", "primitives"),
    [("intersection", 12), ("chessboard", 12), ("roundabout", 16), ("pick-and-place", 6), ("cup", 3)],
)
def test_each_scenario_is_learned_with_nothing_set(scenario, primitives):
    model = model_of(scenario)
    assert len(model.grammar.primitives) == primitives
    for part, verdict in (("legal", "known"), ("unseen", "new"), ("illegal", "invalid")):
        assert set(verdicts(model, simulate_takes(scenario, part))) <= {verdict}


@pytest.mark.parametrize("scenario", ["intersection", "chessboard", "roundabout"])
def test_uses_in_and_uses_out_add_up_to_each_primitives_count(scenario):
    grammar = model_of(scenario).grammar
    for primitive in grammar.primitives:
        for side, tips in ((1, grammar.starts), (0, grammar.ends)):
            turns = sum(count for edge, count in grammar.edges.items() if edge[side] == primitive.id)
            assert turns + tips.get(primitive.id, 0) == primitive.count


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_takes_are_enough(count):
    model = learn(drawn(BEND, count))
    assert [primitive.name for primitive in model.grammar.primitives] == ["east then north"]
    assert verdicts(model, [draw(BEND, 9), backwards(draw(BEND, 9)), draw(BEND[::2])]) == ["known", *["invalid"] * 2]


def test_laps_make_a_loop_so_more_laps_are_legal():
    model = learn([stirred(3, seed) for seed in range(3)])
    assert len(model.grammar.primitives) == 4
    assert verdicts(model, [stirred(3, 5), stirred(8, 5), backwards(stirred(3, 5))]) == ["known", "new", "invalid"]


def roads(offsets):
    return [draw([(0, y), (1, y)], seed, wobble=0.002) for seed, y in enumerate(offsets)]


def test_lanes_with_a_gap_between_are_told_apart_but_one_wide_road_is_whole():
    rng = np.random.default_rng(0)
    lanes = np.repeat([0, 0.1], 30) + rng.normal(0, 0.01, 60)
    assert [route.count for route in learn(roads(lanes)).routes] == [30, 30]
    assert [route.count for route in learn(roads(rng.uniform(-0.05, 0.15, 60))).routes] == [60]


def test_the_wrong_way_does_not_pass_for_a_poor_take_in_the_opposite_lane():
    east, west = [(0, 0), (1, 0)], [(1, 0.13), (0, 0.13)]
    model = learn(drawn(east, 3) + drawn(west, 3, first=3))
    wrong = model.evaluate(draw(east[::-1], wobble=0.001))
    assert (wrong.verdict, wrong.fault.kind) == ("invalid", "direction")
    assert wrong.score > 1
    assert verdicts(model, [draw([(1, 0.26), (0, 0.26)], wobble=0.001)]) == ["known"]  # as far off, on the other side


def test_a_path_shown_both_ways_has_no_wrong_way():
    model = learn(drawn(BEND, 3) + drawn(BEND[::-1], 3, first=3))
    others = drawn(BEND, 20, first=10, wobble=0.03)
    assert set(verdicts(model, others + [backwards(take) for take in others])) == {"known"}


@pytest.mark.parametrize("space", ["world", "object", "shape"])
def test_observations_turned_round_are_those_of_the_reversed_take(space):
    take = draw([(0, 0), (1, 1)], wobble=0, extras={"tilt": np.zeros(80)})
    encoding = Encoding(2, 2**0.5 / 5.0001, space, features={"velocity": 1, "tilt": 1}, size=(1 / 6) ** 0.5)
    turned, expected = encoding.backwards(encoding.observe(take).values), encoding.observe(backwards(take)).values
    assert turned[[0, -1]] == pytest.approx(expected[[0, -1]], abs=0.01)


LETTERS = {
    "Z": [(0, 1), (1, 1), (0, 0), (1, 0)],
    "C": [(1, 1), (0.2, 1), (0, 0.5), (0.2, 0), (1, 0)],
    "S": [(1, 1), (0, 0.8), (1, 0.3), (0, 0)],
    "7": [(0, 1), (1, 1), (0.4, 0)],
    "3": [(0, 1), (1, 0.8), (0.4, 0.5), (1, 0.2), (0, 0)],
    "L": [(0, 1), (0, 0), (1, 0)],
    "N": [(0, 0), (0, 1), (1, 0), (1, 1)],
    "U": [(0, 1), (0.1, 0), (0.9, 0), (1, 1)],
}


@pytest.mark.parametrize("writer", range(4))
def test_loosely_written_letters_on_one_spot_get_a_route_each(writer):
    rng = np.random.default_rng(writer)
    written = [(label, rng.normal(corners, 0.13)) for label, corners in LETTERS.items() for _ in range(8)]
    model = learn(draw(corners, seed, label=label) for seed, (label, corners) in enumerate(written))
    assert len(model.routes) == len(LETTERS)
    assert sum(max(route.labels.values()) for route in model.routes) == len(written)


def test_detail_merges_or_parts_close_paths():
    takes = roads(np.repeat([0, 0.05, 0.5, 0.55], 8) + np.random.default_rng(0).normal(0, 0.004, 32))
    assert [len(learn(takes, detail=detail).routes) for detail in (0.3, 1.5)] == [2, 4]


def test_misfits_are_set_aside_worst_first_and_can_be_kept():
    wrong_way, far = backwards(draw(BEND, name="wrong-way")), draw([(4, 4), (5, 4)], name="far")
    takes = [wrong_way, far, *drawn(BEND, 30)]
    model = learn(takes)
    assert [(outlier.id, outlier.kind) for outlier in model.outliers] == [("far", "path"), ("wrong-way", "direction")]
    assert verdicts(model, takes) == ["invalid"] * 2 + ["known"] * 30

    model = learn(takes, keep=["wrong-way"])
    assert [outlier.id for outlier in model.outliers] == ["far"]
    assert verdicts(model, [wrong_way, backwards(draw(BEND, 50))]) == ["known", "known"]


def test_with_few_takes_a_route_shown_once_is_learned():
    model = learn([*drawn(BEND, 3), draw([(0, 0), (1, 0), (1, -1)], 7)])
    assert (len(model.grammar.primitives), [route.count for route in model.routes], model.outliers) == (3, [3, 1], ())


def test_a_rare_route_outside_the_sample_is_learned(monkeypatch):
    monkeypatch.setattr(default, "SAMPLE", 20)
    rare = drawn([(0, 0), (1, 0), (1, -1)], 9, first=500, samples=79)
    assert [route.count for route in learn([*drawn(BEND, 200), *rare]).routes] == [200, 9]


def test_fragments_make_no_cuts_when_partial_and_are_noticed_otherwise(caplog):
    takes = simulate_takes("intersection", count=120, fragments=0.5)
    model = learn(takes, partial=True)
    assert (len(model.grammar.primitives), len(model.grammar.starts), len(model.routes)) == (12, 4, 12)
    assert "--partial" not in caplog.text

    whole = simulate_takes("intersection", "legal")[0]
    opening = whole.select(whole.times < whole.segments[0].end - 0.1)
    assert (model.evaluate(opening).verdict, len(model.evaluate(opening).fits)) == ("known", 3)
    assert model.evaluate(backwards(opening)).verdict == model_of("intersection").evaluate(opening).verdict == "invalid"

    learn(takes)
    assert "--partial" in caplog.text


def test_each_space_ignores_what_it_should():
    takes, take = drawn(BEND), draw(BEND, 9)
    tests = [take, replace(take, positions=take.positions + 3), replace(take, positions=3 * take.positions + 3)]
    accepted = [verdicts(learn(takes, space=space), tests).count("known") for space in ("world", "object", "shape")]
    assert accepted == [1, 2, 3]


def test_added_features_are_judged_and_named():
    closing = {"grip": np.arange(80) // 40 * 1.0}
    takes = drawn(BEND, 6, extras=closing)
    fast, loose = draw(BEND, 9, seconds=0.7, extras=closing), draw(BEND, 9, extras={"grip": np.zeros(80)})
    assert verdicts(learn(takes), [fast, loose]) == ["known", "known"]
    assert "unusual velocity" in learn(takes, features=["velocity"]).evaluate(fast).reason
    model = learn(takes, features=["grip"])
    assert model.evaluate(fast).verdict == "known"
    assert "unusual grip" in model.evaluate(loose).reason


def test_states_keep_the_pause_and_the_extra_columns():
    profile = model_of("pick-and-place").profile
    pouring = profile.dwells.argmax()
    assert profile.dwells.max() > 1
    assert profile.extras["tilt"][pouring] == pytest.approx(profile.extras["tilt"].max(), rel=0.3)


def test_a_constant_column_and_identical_takes_give_a_finite_model():
    take = draw([(0, 0, 7), (1, 0, 7)], wobble=0, extras={"grip": np.ones(80)})
    frozen = replace(take.select(np.minimum(np.arange(180), 79)), times=np.arange(180.0))
    model = learn([replace(frozen, id=str(number)) for number in range(20)], features=["grip"])
    assert np.isfinite(model.states.whiteners).all()
    assert model.evaluate(take).verdict == "known"


def test_map_coordinates_and_clock_times_give_the_same_model():
    takes = simulate_takes("intersection")
    near = learn(takes)
    far = learn([replace(t, times=t.times + 1.7e9, positions=1000 * t.positions + 6e9) for t in takes])
    assert far.grammar.edges == near.grammar.edges
    np.testing.assert_allclose(far.profile.centres - 6e9, 1000 * near.profile.centres, atol=0.01)


def test_a_take_of_100_000_samples_is_learned_and_judged():
    long = stirred(199, samples_a_lap=500)
    result = learn([long]).evaluate(long)
    assert (len(long), result.verdict, len(result.route)) == (100_000, "known", 2 * 199 + 3)


@pytest.mark.parametrize("distance", [1e2, 1e12])
def test_one_wild_position_spoils_only_its_own_take(distance):
    wild = draw(BEND, name="wild")
    wild.positions[30] = distance
    model = learn([wild, *drawn(BEND, 3)])
    assert [outlier.id for outlier in model.outliers] == ["wild"]
    assert verdicts(model, [wild, draw(BEND, 9), draw(BEND[::2])]) == ["invalid", "known", "invalid"]


def test_takes_with_nothing_in_common_are_learned_more_coarsely(monkeypatch, caplog):
    monkeypatch.setattr(growing, "STATE_BUDGET", 100)
    corners = np.random.default_rng(0).uniform(0, 5, (20, 2, 2))
    assert len(learn([draw(each, seed) for seed, each in enumerate(corners)]).states) <= 110
    assert "more coarsely" in caplog.text
