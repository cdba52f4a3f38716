from dataclasses import replace

import numpy as np
import pytest

from aptui.core.tracking.detection import Detection
from aptui.core.tracking.locator import Locator
from tests.core.tracking.synthetic import make_rig, shuttle, sight_all, turned, wander

RIG = make_rig()


def played(locator, sightings):
    """Feed the frames in order of time, and yield that of each frame of the first camera."""
    frames = sorted(
        (time, -camera, index) for camera, s in enumerate(sightings) for index, time in enumerate(s.frame_times)
    )
    for time, camera, index in frames:
        rows = sightings[-camera].detections["a"]
        rows = rows[rows[:, 0] == index]
        locator.update(-camera, time, {"a": Detection(*rows[0])} if len(rows) else {})
        if camera == 0:
            yield time


def error_mm(locator, time):
    return 1000 * np.linalg.norm(locator.position("a", time) - wander(np.array([time]))[0])


def test_cameras_at_different_rates_are_read_at_one_time():
    locator = Locator(RIG)
    errors = [error_mm(locator, t) for t in played(locator, sight_all(RIG, {"a": wander}, rate=[30, 47])) if t > 0.1]
    assert np.mean(errors) < 2


def test_it_learns_the_offset_as_it_goes():
    locator = Locator(RIG)
    errors = [
        error_mm(locator, t) for t in played(locator, sight_all(RIG, {"a": wander}, 5, delay=[0, 0.05])) if t > 0.2
    ]
    assert locator.offsets[1] == pytest.approx(0.05, abs=1e-3)
    assert np.mean(errors[-60:]) < 1.5 < np.mean(errors[:30])
    assert locator.alarm is None


def test_an_object_that_one_camera_has_lost_is_nowhere():
    locator = Locator(RIG)
    sightings = sight_all(RIG, {"a": wander}, 3, hidden=[None, (1.01, 1.99)])
    nowhere = [round(30 * time) for time in played(locator, sightings) if locator.position("a", time) is None]
    assert nowhere == list(range(31, 60))
    assert locator.position("a", 10.0) is None
    assert locator.position("unknown", 2.9) is None


def test_one_camera_gives_pixels_or_the_ground():
    rig, place = make_rig(1), np.array([[0.1, 0.05, 0]])
    pixel = rig.cameras[0].project(place)[0]
    for locator, expected in ((Locator(None), pixel), (Locator(rig), place[0, :2])):
        locator.update(0, 5.0, {"a": Detection(0, 5.0, *pixel, 100, 0.1)})
        assert locator.position("a", 5.0) == pytest.approx(expected)


def test_a_bump_raises_the_alarm_and_putting_the_camera_back_ends_it():
    bumped = replace(RIG, cameras=(RIG.cameras[0], turned(RIG.cameras[1], 0.4)))
    sightings, locator = sight_all(RIG, {"a": shuttle}, 20), Locator(RIG, ["left", "right"])
    sightings[1].detections["a"][180:390] = sight_all(bumped, {"a": shuttle}, 20)[1].detections["a"][180:390]
    alarms = {time: locator.alarm for time in played(locator, sightings) if locator.alarm}
    assert 6 < min(alarms) < 10.5
    assert 13 < max(alarms) < 18.5
    assert "left or right was bumped" in alarms[12.0]
