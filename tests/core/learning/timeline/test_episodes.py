from dataclasses import replace

import numpy as np
import pytest

from aptui.core.learning.learner import learn
from aptui.core.learning.selection import takes_of_object
from aptui.core.learning.timeline.episodes import timeline
from aptui.core.learning.timeline.stream import TimelineStream
from aptui.core.motion import Take
from aptui.sim.activity import simulate_activity
from tests.core.learning.simulated import model_of, one_take, samples_of


def streamed(model, track):
    """The episodes, and how long after its end each was given."""
    stream, episodes, delays = TimelineStream(model), [], []
    for sample in samples_of(track):
        for episode in stream.update(*sample):
            episodes.append(episode)
            delays.append(sample[0] - episode.end)
    return episodes + stream.finish(), delays


def both_ways(model, track):
    return timeline(model, track), streamed(model, track)[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [("intersection", {"stops": 0.5}), ("chessboard", {}), ("pick-and-place", {"returns": True}), ("cup", {})],
)
def test_names_each_legal_move_and_flags_each_illegal_one(name, options):
    model, activity = model_of(name), simulate_activity(name, 70, misfits=0.35, **options)
    (track,) = takes_of_object([track.as_take(name) for track in activity.tracks], relative_to=model.relative_to)
    assert {"legal", "illegal"} <= {move.part for move in activity.truth.moves}
    for episodes in both_ways(model, track):
        for move in activity.truth.moves:
            during = [episode for episode in episodes if episode.start < move.end and episode.end > move.start]
            if move.part == "legal":
                assert [episode.action for episode in during] == [move.label]
                assert during[0].end - during[0].start == pytest.approx(move.end - move.start, abs=0.5)
                assert during[0].evaluation.segments[0].start == during[0].start
            else:
                assert any(episode.unknown and episode.action is None for episode in during)


def test_the_stream_reports_an_action_soon_after_it_ends():
    track = simulate_activity("intersection", 30, misfits=0, returns=True).tracks[0].as_take("day")
    episodes, delays = streamed(model_of("intersection"), track)
    assert [e.evaluation.id for e in episodes[:2]] == ["#1", "#2"]
    assert len(delays) >= len(episodes) - 1
    assert max(delays) < 0.7


def strokes(labels, rng):
    """Closed strokes at a steady speed, which all start and end at the origin."""
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    ring = np.column_stack([np.sin(angles), 1 - np.cos(angles)])
    shapes = {"left": ring, "right": ring * [1, -1], "wild": ring * [3, 5]}
    positions = np.vstack([*(shapes[label] * rng.normal(1, 0.02) for label in labels), [[0, 0]]])
    return Take("strokes", np.arange(len(positions)) / 30, positions + rng.normal(0, 0.004, positions.shape))


@pytest.mark.parametrize("space", ["world", "object"])
def test_actions_that_follow_on_without_a_rest_come_apart(space):
    rng = np.random.default_rng(0)
    train = [replace(strokes([label], rng), id=str(n), label=label) for n, label in enumerate(["left", "right"] * 6)]
    script = ["left", "left", "right", "wild", "right", "left", "right", "right", "left"]
    track = strokes(script, rng)
    for episodes in both_ways(learn(train, space=space), track):
        found = [next(e.action for e in episodes if e.start <= t + 0.5 <= e.end) for t in range(len(script))]
        assert found == [None if label == "wild" else label for label in script]


def test_without_labels_a_stop_still_stays_inside_its_route():
    activity = simulate_activity("pick-and-place", 30, misfits=0)
    assert any("pour" in move.label for move in activity.truth.moves)
    for model in (model_of("pick-and-place", labelled=False), replace(model_of("pick-and-place"), partial=True)):
        for episodes in both_ways(model, activity.tracks[0].as_take("day")):
            assert [episode.evaluation.verdict for episode in episodes] == ["known"] * len(activity.truth.moves)


def test_an_object_hidden_on_its_way_makes_one_episode():
    take = one_take("intersection", "legal", "south-to-north")
    take = replace(take, positions=np.where(abs(take.times - 1.1)[:, None] < 0.4, np.nan, take.positions))
    for episodes in both_ways(model_of("intersection"), take):
        assert [episode.action for episode in episodes] == ["south-to-north"]


def test_a_move_that_stops_short_is_given_up_on_after_a_long_wait():
    take, stream = one_take("intersection", "legal", "south-to-north"), TimelineStream(model_of("intersection"))
    assert not [episode for sample in samples_of(take.select(slice(30))) for episode in stream.update(*sample)]
    assert stream.update(5, [np.nan] * 3) == []
    (episode,) = stream.update(500, [np.nan] * 3)
    assert "stops short" in episode.to_json()["reason"]


@pytest.mark.parametrize("count", [0, 1, 300])
def test_a_track_that_never_moves_has_no_episodes(count):
    track = Take("still", np.arange(count) / 30, np.random.default_rng(0).normal(0, 0.0003, (count, 3)))
    assert both_ways(model_of("intersection"), track) == ([], [])
