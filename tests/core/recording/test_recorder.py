from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.formats.tracks import read_tracks
from aptui.core.recording.editing import join, split
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.recorder import find_cuts, record
from aptui.core.recording.settings import RecorderSettings, Zone
from aptui.sim.activity import simulate_activity
from tests.core.recording.tracks import RATE, Script, cut_live

A, B, CUP = (0, 0, 0), (0.4, 0.1, 0), (0.2, 0.2, 0.1)


def wandering(count=6, seed=0):
    rng, script = np.random.default_rng(seed), Script(seed=seed).rest()
    for _ in range(count):
        angle = rng.uniform(0, 2 * np.pi)
        step = rng.uniform(0.08, 0.3) * np.array([np.cos(angle), np.sin(angle), 0])
        script.move(script.here + step, rng.uniform(0.7, 2)).rest(rng.uniform(1.2, 2.5))
    return script


def pouring(rounds=5):
    script = Script().rest()
    for _ in range(rounds):
        script.move(CUP).rest(3).move(B).rest().move(A).rest()
    return script


def driving(visits=5):
    """Each visit waits at a red light, and the next begins where the first did."""
    script = Script()
    for _ in range(visits):
        script.rest(0.4).move((0.2, 0, 0)).rest(3).move(B).rest(0.4).vanish(to=A)
    return script


def laps(count=4):
    script = Script(start=(0.2, 0, 0)).rest()
    angles = np.linspace(0, 2 * np.pi * count, 2 * RATE * count)
    script.points += [0.2 * np.array([np.cos(angle), np.sin(angle), 0]) for angle in angles]
    return script.rest()


def ends(take):
    return take.positions[[0, -1]]


@given(st.integers(0, 1000), st.sampled_from([1e-3, 1, 1e3]))
def test_every_move_is_one_whole_take_in_any_unit(seed, scale):
    script = wandering(seed=seed)
    track = script.track()
    takes = record([replace(track, positions=scale * track.positions + 7 * scale)]).takes
    assert len(takes) == len(script.moves)
    for take, (start, end) in zip(takes, script.moves, strict=True):
        true = np.array([script.points[round(start * RATE)], script.points[round(end * RATE)]])
        assert np.abs(ends(take) / scale - 7 - true).max() < 0.004


def test_a_creeping_start_and_end_are_kept():
    script = Script().rest().move(B, 4, easing=lambda u: 1 / (1 + np.exp(-14 * (u - 0.5)))).rest()
    (take,) = record([script.track()]).takes
    assert np.abs(ends(take) - [A, B]).max() < 0.005


def test_a_jump_across_a_loss_and_a_resting_object_are_no_moves():
    assert record([Script().rest(3).vanish(to=B).rest(3).track()]).takes == []


@pytest.mark.parametrize(
    "script",
    [
        Script().rest().move(CUP).rest(0.4).move(B).rest(),
        Script().rest().move(B, 3).rest().hide(2.6, 3.5),
    ],
    ids=["hesitation", "hidden on the way"],
)
def test_a_brief_hesitation_or_loss_does_not_split_a_take(script):
    assert len(record([script.track()]).takes) == len(cut_live(script.track())) == 1


def test_a_red_light_does_not_split_an_object_that_comes_and_goes():
    takes = record([driving().track()]).takes
    assert [np.abs(ends(take) - [A, B]).max() < 0.005 for take in takes] == [True] * 5
    assert len(record([driving().track()], RecorderSettings(cut_at="rests")).takes) == 10


def test_each_vehicle_is_one_take():
    track = driving(1).track()
    vehicles = [replace(track, object=str(number), times=track.times + 5 * number) for number in range(12)]
    assert [take.object for take in record(vehicles).takes] == [str(number) for number in range(12)]


def test_a_hand_that_covers_a_resting_object_does_not_join_its_moves():
    script = Script().rest()
    for step in range(1, 9):
        script.move((0.2 * step, 0, 0)).rest()
        if step % 2:
            script.vanish().rest()
    assert len(record([script.track()]).takes) == 8


def test_return_trips_are_noticed_and_set_aside_and_a_pour_stays_in_its_take(caplog):
    recording = record([pouring().track()])
    assert "Every other take is a return" in caplog.text
    assert [np.abs(ends(take) - [A, B]).max() < 0.005 for take in recording.takes] == [True] * 5
    assert [reason for _, reason in recording.set_aside] == ["it is a return trip"] * 5
    kept = record([pouring().track()], RecorderSettings(keep_returns=True))
    assert len(kept.takes) == 10
    assert not kept.set_aside


@pytest.mark.parametrize("seed", range(3))
def test_pick_and_place_is_not_recorded_backwards(seed):
    activity = simulate_activity("pick-and-place", 150, seed, part="train", misfits=0, returns=True)
    moves = [move for move in activity.truth.moves if move.part == "train"]
    takes = record(activity.tracks).takes
    assert len(takes) == len(moves)
    assert all(abs(take.duration - (move.end - move.start)) < 0.6 for take, move in zip(takes, moves, strict=True))


def test_only_takes_from_the_start_zone_are_kept():
    script = Script(start=CUP).rest().move(A).rest().move(B).rest().move(A).rest().move(CUP).rest()
    recording = record([script.track()], RecorderSettings(zones=(Zone.parse("0,0,0.05"),)))
    assert [np.linalg.norm(take.positions[0]) < 0.005 for take in recording.takes] == [True, True]
    assert [reason for _, reason in recording.set_aside] == ["it begins outside the start zone", "it is a return trip"]


def test_laps_are_cut_at_home():
    takes = record([laps().track()], RecorderSettings(cut_at="home")).takes
    assert [round(take.duration) for take in takes] == [2] * 4


def test_triggers_on_any_feature():
    track = pouring(2).track()
    lifted = record([track], RecorderSettings(start="Z > 0,05")).takes
    assert [take.positions[:, 2].min() > 0.05 for take in lifted] == [True, True]
    grip = np.where((track.times > 2) & (track.times < 4), 0.0, 1.0)
    (held,) = record([replace(track, extras={"grip": grip})], RecorderSettings(start="grip<.5", stop="grip>.5")).takes
    assert held.times[[0, -1]] == pytest.approx([2, 4], abs=0.05)
    with pytest.raises(AptuiError, match=r"no feature 'tilt'.*speed"):
        record([track], RecorderSettings(start="tilt > 1"))


def test_limits_set_takes_aside_and_lose_nothing():
    script = Script().rest().move((0.3, 0, 0), 0.5).rest(3).move((0.6, 0, 0), 5).rest(1).move((0.9, 0, 0), 2).rest()
    recording = record([script.track()], RecorderSettings(shortest=1.5, longest=3, wait=4))
    assert [round(take.duration, 1) for take in recording.takes] == [3]
    short, long, soon = (reason for _, reason in recording.set_aside)
    assert ("shorter" in short, "longest" in long, "within" in soon) == (True, True, True)


def test_a_forced_take_replaces_what_the_triggers_found_there():
    script = wandering(3)
    takes = record([script.track()], forced=[(0, script.moves[1][1])]).takes
    assert len(takes) == 2
    assert takes[0].times[0] == 0


def test_takes_carry_the_other_objects():
    script = wandering(2)
    takes = record([script.track(), Script(start=CUP).rest(script.now).track("cup")]).takes
    assert [take.object for take in takes] == ["disk", "disk"]
    assert takes[0].extras["cup.y"] == pytest.approx(CUP[1], abs=0.003)


def test_splitting_at_rests_and_joining_are_inverses():
    whole = wandering(3).track().as_take("a", "walk")
    pieces = split(whole)
    assert [piece.id for piece in pieces] == ["a.1", "a.2", "a.3"]
    assert np.array_equal(join(pieces[::-1]).positions, whole.positions)
    assert join([whole, whole]).duration == pytest.approx(2 * whole.duration + 1 / RATE)


@pytest.mark.parametrize(
    ("script", "settings"),
    [
        (wandering(8), RecorderSettings()),
        (wandering(8, seed=1), RecorderSettings(shortest=1.5, wait=2)),
        (driving(), RecorderSettings()),
        (pouring(), RecorderSettings()),
        (pouring(2), RecorderSettings(start="z > 0.05")),
        (laps(), RecorderSettings(cut_at="home")),
    ],
    ids=["rests", "limits", "appearances", "returns", "trigger", "home"],
)
def test_sample_by_sample_cuts_as_offline_does(script, settings):
    track = script.track()
    live, offline = cut_live(track, settings), find_cuts(track.as_take(""), settings)
    assert [cut.aside for cut in live] == [cut.aside for cut in offline]
    assert np.abs(np.array([cut[:2] for cut in live]) - [cut[:2] for cut in offline]).max() <= 0.1 + 1e-9


def test_a_live_take_can_be_forced_and_discarded():
    script, recorder, cuts = wandering(3), LiveRecorder(RecorderSettings(), smallest=0.01), []
    track = script.track()
    middle = round(RATE * np.mean(script.moves[1]))
    for index, (time, position) in enumerate(zip(track.times, track.positions, strict=True)):
        cuts += recorder.add(time, position)
        if index in (3, 20):
            cuts += recorder.force()
        if index == middle:
            recorder.discard()
    starts = [cut.start for cut in cuts + recorder.finish()]
    assert starts == pytest.approx([0.1, script.moves[0][0], script.moves[2][0]], abs=0.3)


def test_two_visits_are_enough_to_keep_a_stop_in_its_take():
    track = driving(2).track()
    assert [np.abs(ends(take) - [A, B]).max() < 0.005 for take in record([track]).takes] == [True] * 2
    assert len(cut_live(track)) == 2


@pytest.mark.parametrize("seed", range(4))
def test_returns_are_noticed_when_the_task_is_shown_in_another_place_each_time(seed):
    activity = simulate_activity("cup", 120, seed, part="train", misfits=0, returns=True)
    starts = [move.start for move in activity.truth.moves if move.part == "train"]
    takes = [take for take in record(activity.tracks).takes if take.object == "disk"]
    assert [take.times[0] for take in takes] == pytest.approx(starts, abs=0.5)
    assert sum(not cut.aside for cut in cut_live(activity.tracks[0])) == len(starts)


def test_tracks_that_name_no_object_give_takes_that_are_learned_together(tmp_path):
    for day in ("monday", "tuesday"):
        track = wandering(2).track()
        rows = np.column_stack([track.times, track.positions])
        np.savetxt(tmp_path / f"{day}.csv", rows, delimiter=",", header="t,x,y,z", comments="")
    takes = record(read_tracks(tmp_path)).takes
    assert [(take.object, take.origin) for take in takes] == [("", "monday.csv"), ("", "tuesday.csv")] * 2
