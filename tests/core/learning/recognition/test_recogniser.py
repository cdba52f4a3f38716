from dataclasses import replace

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.learning.recognition.recogniser import Belief, Recogniser
from aptui.sim.takes import simulate_takes
from tests.core.learning.simulated import model_of, one_take, samples_of


def follow(recogniser, take):
    return [recogniser.update(*sample) for sample in samples_of(take)]


@pytest.mark.parametrize("name", ["intersection", "chessboard", "roundabout", "pick-and-place", "cup"])
def test_the_alarm_comes_soon_and_only_on_takes_that_end_invalid(name):
    model, delays = model_of(name), []
    recogniser = Recogniser(model)
    for take in [*simulate_takes(name, "legal", 12), *simulate_takes(name, "unseen"), *simulate_takes(name, "illegal")]:
        alarms = [t for t, belief in zip(take.times, follow(recogniser, take), strict=True) if belief.alarm]
        verdict = recogniser.finish(take.id)
        assert verdict == model.evaluate(replace(take, label=""))
        assert not alarms or (verdict.verdict == "invalid" and alarms[-1] == take.times[-1])
        if take.illegal_from is not None:
            delays.append(min(alarms, default=take.times[-1]) - take.illegal_from)
    assert np.median(delays) <= 0.5


def test_the_action_is_shared_until_the_routes_part():
    model, take = model_of("intersection"), one_take("intersection", "legal", "south-to-west")
    beliefs = follow(Recogniser(model), take)
    assert beliefs[0] == Belief()
    early = next(belief for belief in beliefs if belief.primitive)
    assert early.actions == pytest.approx({f"south-to-{way}": 1 / 3 for way in ("west", "north", "east")})
    assert not early.may_end
    last = beliefs[-1]
    assert (last.action, last.probability, last.next, last.may_end) == ("south-to-west", pytest.approx(1), (), True)
    assert last.route == model.evaluate(take).route
    assert last.route[1] in early.next
    assert last.to_json()["action"] == "south-to-west"


def test_a_second_lap_is_told_from_the_first():
    beliefs = follow(Recogniser(model_of("roundabout")), one_take("roundabout", "legal", "south-lap"))
    assert "south-to-east" in next(belief for belief in beliefs if belief.primitive).actions
    assert beliefs[-1].actions == pytest.approx({"south-lap": 1})


def test_after_an_alarm_it_says_why_and_finds_its_place_again():
    model = model_of("intersection")
    take = one_take("intersection", "legal", "south-to-north")
    swerve = 0.2 * np.exp(-(((take.times / take.duration - 0.35) / 0.06) ** 2))
    recogniser = Recogniser(model)
    last = follow(recogniser, replace(take, positions=take.positions + np.outer(swerve, [0, 0, 1])))[-1]
    assert "path" in last.alarm
    assert last.primitive == model.evaluate(take).route[-1]
    recogniser.reset()
    assert follow(recogniser, take)[-1].alarm is None


def test_missing_repeated_and_reused_samples_change_nothing():
    take, recogniser = one_take("intersection", "legal", "east-to-south"), Recogniser(model_of("intersection"))
    expected, reused = follow(recogniser, take)[-1], np.empty(3)
    recogniser.reset()
    for time, position, _ in samples_of(take):
        reused[:] = position
        recogniser.update(time, reused)
        recogniser.update(time, reused)
        belief = recogniser.update(time + 0.001, [np.nan] * 3)
    assert belief == expected
    assert recogniser.finish().verdict == "known"


def test_a_partial_model_follows_a_take_from_its_middle():
    take = one_take("intersection", "legal", "south-to-west")
    half = take.select(slice(len(take) // 2, None))
    assert follow(Recogniser(model_of("intersection")), half)[-1].alarm
    last = follow(Recogniser(replace(model_of("intersection"), partial=True)), half)[-1]
    assert last.alarm is None
    assert "south-to-west" in last.actions


def test_without_labels_there_is_no_action_until_a_route_is_named():
    model, take = model_of("pick-and-place", labelled=False), one_take("pick-and-place", "legal", "place-far")
    last = follow(Recogniser(model), take)[-1]
    assert (last.action, last.probability) == (None, 0)
    assert follow(Recogniser(model.name_route(last.route, "far")), take)[-1].action == "far"


def test_shape_space_answers_only_at_the_end():
    recogniser = Recogniser(model_of("pick-and-place", space="shape"))
    assert follow(recogniser, one_take("pick-and-place", "legal", "place-far"))[-1] == Belief()
    assert recogniser.finish().action == "place-far"


def test_odd_input():
    recogniser = Recogniser(model_of("intersection"))
    assert recogniser.finish().verdict == "invalid"
    with pytest.raises(AptuiError, match="2 numbers but the model is 3D"):
        recogniser.update(0, [0, 0])
    recogniser.update(0, [0, 0, 0])
    assert recogniser.update(1, [1e9, 0, 0]).alarm
    assert recogniser.finish().verdict == "invalid"
