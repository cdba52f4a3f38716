import shutil
from dataclasses import replace

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.learning.learner import learn
from aptui.core.live.events import Sampled, TakeFinished, TakeStarted, Trouble
from aptui.core.live.keeper import Filing
from aptui.core.live.watching import watch
from aptui.core.pipeline import Pipeline
from aptui.core.project.folder import Project
from aptui.core.project.take_store import INTERRUPTED, TakeStore
from aptui.core.recording.recorder import record
from aptui.core.session import Session
from aptui.core.tracking.offline import track
from aptui.sim.faults import Faults
from aptui.sim.takes import simulate_takes
from tests.core.capture.stream_server import wait_until
from tests.core.live.scenes import live_project, small_simulation, streamed


def run(simulation, store=None, model=None, hear=lambda event, pipeline: None):
    events = []
    pipeline = Pipeline(simulation.sources, simulation.rig, store, lambda e: (events.append(e), hear(e, pipeline)))
    pipeline.configure(simulation.objects)
    pipeline.use_model(model)
    pipeline.filing = Filing(armed=True, label="drive")
    pipeline.run()
    return events


def finished(events):
    return [event for event in events if isinstance(event, TakeFinished)]


def spans(takes):
    return np.array([take.times[[0, -1]] for take in takes])


def test_it_cuts_and_refines_as_offline_tracking_does_even_with_stops_and_a_late_camera(tmp_path):
    simulation, store = small_simulation(4, stops=1.0, faults=Faults(late=True)), TakeStore(tmp_path / "takes.sqlite")
    run(simulation, store)
    offline = record(track(simulation.sources, simulation.objects, simulation.rig).tracks).takes
    assert len(offline) == 4
    assert np.abs(spans(store.takes()) - spans(offline)).max() <= 0.1 + 1e-6
    for take in store.takes():
        assert (take.label, take.object, take.unit) == ("drive", "disk", "m")
        assert np.sqrt(np.mean((take.positions - simulation.truth.positions(take.times)) ** 2)) < 0.002


def test_a_take_is_on_disk_before_it_is_announced_and_its_verdict_is_the_offline_one(tmp_path):
    path, model = tmp_path / "takes.sqlite", learn(simulate_takes("intersection", seed=1))

    def check(event, _):
        if isinstance(event, TakeFinished):
            assert model.evaluate(TakeStore(path).takes()[-1]).to_json() == event.evaluation.to_json()

    simulation = small_simulation(2, part="legal")
    events = run(simulation, TakeStore(path), model, check)
    assert [(e.evaluation.verdict, e.evaluation.action) for e in finished(events)] == [
        ("known", move.label) for move in simulation.truth.moves
    ]
    beliefs = [event.belief for event in events if isinstance(event, Sampled) and event.belief]
    assert {belief.primitive for belief in beliefs} >= set(finished(events)[0].evaluation.route)
    assert not any(belief.alarm for belief in beliefs)


def test_an_illegal_move_raises_the_alarm_before_it_ends():
    events = run(small_simulation(1, part="illegal"), model=learn(simulate_takes("intersection", seed=1)))
    assert any(isinstance(event, Sampled) and event.belief and event.belief.alarm for event in events)
    assert [event.evaluation.verdict for event in finished(events)] == ["invalid"]


def test_stopping_in_the_middle_of_a_take_keeps_it_aside(tmp_path):
    store, simulation = TakeStore(tmp_path / "takes.sqlite"), small_simulation(2)
    middle = (simulation.truth.moves[1].start + simulation.truth.moves[1].end) / 2
    run(simulation, store, hear=lambda e, pipeline: isinstance(e, Sampled) and e.time > middle and pipeline.stop())
    assert [(entry.use, entry.note) for entry in store.entries()] == [("train", ""), ("aside", INTERRUPTED)]
    assert store.entries()[1].take.times[-1] == pytest.approx(middle, abs=0.1)


def test_the_saved_video_of_live_streams_replays_into_the_same_takes(tmp_path):
    simulation = small_simulation(2, "chessboard")
    with streamed(simulation) as cameras, Session(live_project(tmp_path, simulation, cameras, keep_video=True)) as live:
        live.file(armed=True)
        live.connect()
        wait_until(lambda: len(live.finished) >= 3)
    (folder,) = live.project.videos.iterdir()
    with Session(Project.open(folder), real_time=False) as replay:
        replayed = [event.take for event in finished(watch(replay))]
    takes = Project.open(tmp_path).takes.takes()[1:3]  # the first may have begun before the cameras connected
    assert {take.origin for take in takes} == {folder.name}
    assert np.abs(spans(takes)[:, None] - spans(replayed)).max(axis=2).min(axis=1).max() <= 0.1


def test_an_unplugged_camera_keeps_the_take_and_reconnects(tmp_path):
    simulation, events = small_simulation(2), []
    with streamed(simulation) as cameras, Session(live_project(tmp_path, simulation, cameras)) as session:
        session.listeners.append(events.append)
        session.file(armed=True)
        session.connect()
        wait_until(lambda: sum(isinstance(event, Sampled) and event.in_take for event in events) > 5)
        cameras[0].plugged = False
        wait_until(lambda: session.project.takes.entries() and "reconnecting" in session.trouble)
        events.clear()
        cameras[0].plugged = True
        wait_until(lambda: any(isinstance(event, TakeStarted) for event in events))
        assert not session.trouble


def test_a_take_is_on_disk_before_its_start_is_announced(tmp_path):
    recovered = []

    def kill(event, _):
        if isinstance(event, TakeStarted):
            copy = shutil.copy(tmp_path / "takes.sqlite", tmp_path / f"{len(recovered)}.sqlite")
            recovered.append(TakeStore(copy).recover())

    run(small_simulation(2), TakeStore(tmp_path / "takes.sqlite"), hear=kill)
    assert recovered == [1, 1]


@pytest.mark.parametrize("count", [2, 3], ids=["two takes", "the first is cut again after the pan"])
def test_a_camera_that_pans_raises_the_alarm_and_later_takes_are_set_aside(monkeypatch, count):
    simulation = small_simulation(count, "chessboard")
    frames, turn = type(simulation.sources[1]).frames, simulation.truth.moves[0].end + 1.2

    def panned(source):
        for frame in frames(source):
            planes = zip("yuv", (frame.y, frame.u, frame.v), (6, 3, 3), strict=True)
            shifted = {name: np.roll(plane, pixels, axis=1) for name, plane, pixels in planes}
            yield replace(frame, **shifted) if source.name == "right" and frame.time > turn else frame

    monkeypatch.setattr(type(simulation.sources[1]), "frames", panned)
    monkeypatch.setattr("aptui.core.pipeline._SAVE_INTERVAL", 0)
    events = run(simulation)
    assert ["picture of right has shifted" in event.aside for event in finished(events)] == [False] + [True] * (
        count - 1
    )
    assert any(isinstance(event, Trouble) and "right" in event.message for event in events)


def test_no_sample_is_recognised_twice(caplog):
    run(small_simulation(2), model=learn(simulate_takes("intersection", seed=1)))
    assert "repeated time" not in caplog.text


def test_a_second_writer_is_refused(tmp_path):
    with Session(Project.create(tmp_path)), pytest.raises(AptuiError, match="open in another aptui"):
        Session(Project.open(tmp_path)).__enter__()


def test_undo_takes_back_settings_and_takes_in_the_order_of_their_changes(tmp_path):
    with Session(Project.create(tmp_path)) as session:
        session.update("one", label="a")
        session.project.takes.add(simulate_takes("chessboard", count=2))
        session.update("two", label="b")
        assert [session.undo() for _ in range(4)] == ["two", "import 2 takes", "one", None]
    assert Project.open(tmp_path).settings.label == ""
