import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

from aptui.core.learning.learner import learn
from aptui.core.motion import Take
from aptui.sim.live import LiveSimulation
from aptui.sim.renderer import Spot
from aptui.sim.scenarios import load_scenario
from aptui.sim.steering import Steering
from aptui.sim.table import Sheet
from aptui.sim.takes import simulate_takes

SMALL = (320, 240)


def test_a_slow_reader_gets_the_newest_frame():
    source = LiveSimulation("cup", size=SMALL).sources[0]
    frames, before = source.frames(), time.monotonic()
    first = next(frames)
    time.sleep(0.2)
    second = next(frames)
    assert source.live and before <= first.time < second.time - 0.15 and second.time <= time.monotonic()
    assert source.dropped >= second.index - first.index - 1 >= 4


def test_closing_from_another_thread_ends_the_frames():
    live = LiveSimulation("cup", size=SMALL)
    threading.Timer(0.1, live.sources[0].close).start()
    assert len(list(islice(live.sources[0].frames(), 300))) < 300 and not live.sources[0].connected
    assert next(live.open_sources()[0].frames()).size == SMALL


def test_the_race_yields_every_training_frame_and_then_the_present():
    live = LiveSimulation(load_scenario("cup").model_copy(update={"repeats": 1}), race=True, size=SMALL)
    count = live.training.sources[0].frame_count
    assert live.race_done == 0

    def read(source):
        return [(frame.time, time.monotonic()) for frame in islice(source.frames(), count + 2)]

    with ThreadPoolExecutor(2) as threads:
        for stamps, arrivals in (np.array(rows).T for rows in threads.map(read, live.sources)):
            assert np.diff(stamps[:count]) == pytest.approx(1 / 30)
            assert (np.diff(stamps) > 0).all() and (stamps <= arrivals).all()
            assert stamps[count] >= arrivals[count - 1]
    assert live.race_done == 1 and live.move_at(stamps[20]) is live.training.truth.moves[0]


def test_the_tests_are_mixed_and_play_in_a_loop():
    live = LiveSimulation("intersection", size=SMALL)
    truth, now = live.played.truth, time.monotonic()
    assert {move.part for move in truth.moves[:8]} == {"legal", "unseen", "illegal"}
    assert live.move_at(now + 1) is live.move_at(now + 1 + truth.duration) is truth.moves[0]


def test_the_user_takes_over_and_shows_the_board():
    live = LiveSimulation("intersection", size=SMALL)
    live.steer("up")
    assert live.showing == "steering" and live.move_at(time.monotonic() + 2) is None
    [disk] = live.scene(time.monotonic() + 2).things
    assert isinstance(disk, Spot) and disk.centre == pytest.approx([0.05, -0.28, 0])
    live.show("waved board")
    assert isinstance(live.scene(time.monotonic() + 2).things[0], Sheet)


def driven(scenario, arrows):
    steering = Steering(load_scenario(scenario))
    steering.put_down(0)
    for number, arrow in enumerate(arrows.split()):
        steering.steer(arrow, 1 + 0.6 * number)
    return np.array([steering.places(time)["disk"] for time in np.arange(1, 12, 1 / 30)])


@pytest.mark.parametrize(
    ("scenario", "arrows", "end"),
    [
        ("intersection", "up up left left", (-0.28, 0.05, 0)),
        ("intersection", "up left down", (-0.05, -0.28, 0)),
        ("intersection", "right", (0.11, -0.28, 0)),
        ("intersection", "down down down", (0.05, -0.3, 0)),
        ("pick-and-place", "right down right up", (0.23, 0.13, 0)),
        ("roundabout", "up right up up up", (0.0513, 0.3, 0)),
    ],
)
def test_arrows_drive_the_disk_smoothly(scenario, arrows, end):
    path = driven(scenario, arrows)
    assert path[-1] == pytest.approx(end)
    assert np.linalg.norm(np.diff(path, 2, axis=0), axis=1).max() < 0.003


def test_the_disk_is_lifted_out_and_put_down_at_the_next_start():
    steering = Steering(load_scenario("intersection"))
    steering.put_down(0)
    steering.put_down(5)
    assert not steering.places(5.3) and steering.places(6)["disk"] == pytest.approx([0.28, 0.05, 0])
    steering.lift_out()
    assert not steering.places(7)


@pytest.mark.parametrize(
    ("arrows", "verdict"), [("up up left left", "known"), ("up up left down down", "new"), ("up up right", "invalid")]
)
def test_a_model_judges_the_steered_disk_by_the_rules_of_the_road(arrows, verdict):
    path = driven("intersection", arrows)
    take = Take("steered", np.arange(len(path)) / 30, path)
    assert learn(simulate_takes("intersection")).evaluate(take).verdict == verdict
