from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.sim.activity import simulate_activity
from aptui.sim.movers import Mover
from aptui.sim.scenarios import load_scenario
from aptui.sim.takes import simulate_takes


def position_at(take, time):
    return np.array([np.interp(time, take.times, axis) for axis in take.positions.T])


def seconds_still(take):
    """The longest time that the take stays within 4 mm."""
    near = np.linalg.norm(take.positions[:, None] - take.positions, axis=2) < 0.004
    return near.sum(axis=1).max() / 30


def test_the_seed_decides_everything():
    first, again, other = (simulate_takes("chessboard", "legal", 5, seed)[4].positions for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_each_route_is_shown_equally_often():
    takes = simulate_takes("intersection")
    assert set(Counter(take.label for take in takes).values()) == {3}
    assert len({take.id for take in takes}) == 36


def test_movers_differ():
    movers = [Mover.numbered(0, number) for number in range(3)]
    assert all(len({getattr(mover, habit) for mover in movers}) == 3 for habit in ("bias", "speed", "tremor"))


@pytest.mark.parametrize("name", ["intersection", "roundabout", "pick-and-place"])
def test_true_segments_cover_a_take_and_change_at_the_joints(name):
    scenario = load_scenario(name)
    for take in simulate_takes(scenario, "legal", 14, stops=0.5):
        assert take.route == scenario.routes("legal")[take.label]
        assert (take.segments[0].start, take.segments[-1].end) == pytest.approx(take.times[[0, -1]])
        for before, after in pairwise(take.segments):
            assert before.end == after.start
            assert np.linalg.norm(position_at(take, after.start) - scenario.path(after.primitive)[0]) < 0.025


def test_moves_start_and_end_at_rest_and_never_jump():
    for take in simulate_takes("intersection", "illegal"):
        steps = np.linalg.norm(np.diff(take.positions, axis=0), axis=1)
        assert max(steps[0], steps[-1]) < 0.002 and steps.max() < 0.02


def test_the_first_illegal_sample_is_known():
    takes = {take.label: take for take in simulate_takes("intersection", "illegal")}
    assert takes["wrong-way-north"].illegal_from == 0
    assert takes["stops-in-the-crossing"].illegal_from == takes["stops-in-the-crossing"].times[-1]
    turn = takes["wrong-lane-out"]
    assert turn.illegal_from in turn.times
    assert position_at(turn, turn.illegal_from) == pytest.approx([0.05, 0.05, 0], abs=0.025)
    assert all(take.illegal_from is None for take in simulate_takes("intersection", "unseen"))


def test_a_pour_stands_still_and_tilts():
    for take in simulate_takes("pick-and-place", count=3):
        if "pour" in take.route:
            assert 2.4 < seconds_still(take) < 4
            assert take.extras["tilt"].max() == pytest.approx(100)
            assert take.positions[take.extras["tilt"].argmax()] == pytest.approx([-0.06, 0.14, 0.16], abs=0.02)
        else:
            assert seconds_still(take) < 0.5 and not take.extras["tilt"].any()


def test_untidy_takes():
    assert Counter(take.part for take in simulate_takes("intersection", count=40, misfits=0.1))["illegal"] == 4
    assert all(seconds_still(take) > 2.4 for take in simulate_takes("intersection", count=4, stops=1))
    for whole, part in zip(*(simulate_takes("roundabout", count=9, fragments=share) for share in (0, 1)), strict=True):
        assert 0.2 < part.duration / whole.duration < 0.8
        assert " ".join(part.route) in " ".join(whole.route)
        assert (part.segments[0].start, part.segments[-1].end) == pytest.approx(part.times[[0, -1]])


def test_takes_end_at_the_cup_wherever_it_stands():
    takes = simulate_takes("cup")
    cups = np.array([[take.extras[f"cup.{axis}"][-1] for axis in "xyz"] for take in takes])
    ends = np.array([take.positions[-1] for take in takes])
    assert cups[:, :2].std(axis=0).min() > 0.03 > 5 * (ends - cups).std(axis=0).max()


def test_chess_moves_start_on_different_squares():
    starts = np.array([take.positions[0, :2] for take in simulate_takes("chessboard")]) / 0.075
    assert np.abs(starts % 1 - 0.5).max() < 0.25 and len(np.unique(np.floor(starts), axis=0)) > 20


def test_too_many_takes_are_refused():
    with pytest.raises(AptuiError, match="at most 1,000,000"):
        simulate_takes("cup", count=10**9)


@pytest.mark.parametrize("returns", [False, True])
def test_an_activity_has_its_timeline(returns):
    activity = simulate_activity("pick-and-place", 60, misfits=0.4, returns=returns)
    [track], moves = activity.tracks, activity.truth.moves
    assert 60 <= activity.truth.duration < 75
    assert {move.part for move in moves} == {"legal", "illegal", *["return"] * returns}
    assert (np.diff(track.frames).max() == 1) == returns
    assert np.abs(track.positions - activity.truth.positions(track.times)).max() < 0.002
    assert all(
        activity.truth.move_at(time).label.startswith(("pour", "put")) for time in track.times[track.extras["tilt"] > 1]
    )
    if returns:
        assert np.linalg.norm(np.diff(track.positions, axis=0), axis=1).max() < 0.025
