import logging

import numpy as np
import pytest

from aptui.core.capture.sources import SourceSettings, open_source
from aptui.core.tracking.discovery.colours import colour_name
from aptui.core.tracking.discovery.objects import discover_in_recordings, discover_objects
from aptui.core.tracking.offline import track
from tests.core.tracking.synthetic import rms_mm, wander
from tests.core.tracking.synthetic_video import BLUE, GREEN, RED, SKIN, film, pictures, small_rig, still

RIG = small_rig()


def lane(y, sign=1):
    return lambda times: wander(times) * [sign, 0.2, 0.2] + [0, y, 0]


def found(balls, rig=RIG):
    frames = [list(pictures(camera, balls))[::4] for camera in rig.cameras]
    return {thing.name: thing for thing in discover_objects(frames, rig)}


def sample_error(thing, motion):
    """The farthest that any camera's sample lies from the moving ball, in pixels."""
    samples = [(camera, own.samples[0]) for camera, own in zip(RIG.cameras, thing.appearances, strict=True)]
    return max(abs(s.box.centre - complex(*c.project(motion(np.array([s.frame / 30])))[0])) for c, s in samples)


def test_moving_things_are_named_by_colour_and_paired_across_cameras():
    balls = {"red": (RED, lane(-0.12)), "green": (GREEN, lane(0, -1)), "blue": (BLUE, lane(0.12))}
    objects = found(balls.values())
    assert objects.keys() == balls.keys()
    for name, (_, motion) in balls.items():
        assert sample_error(objects[name], motion) < 3


def test_still_things_and_skin_are_passed_over():
    objects = found([(RED, still([0, -0.2, 0])), (BLUE, still([0.2, 0.2, 0])), (SKIN, lane(0.12)), (RED, lane(0))])
    assert list(objects) == ["red"]
    assert sample_error(objects["red"], lane(0)) < 3


def test_a_lamp_that_blinks_does_not_move():
    def blinking(times):
        return np.array([[0, 0, 0] if times[0] % 1 < 0.4 else [0.9, 0, 0]])

    assert found([(GREEN, blinking)]) == {}


def test_a_thing_that_only_one_of_two_cameras_sees_is_left_out():
    frames = [list(pictures(c, balls))[::4] for c, balls in zip(RIG.cameras, ([(RED, wander)], []), strict=True)]
    assert discover_objects(frames, RIG) == []
    assert [thing.name for thing in discover_objects(frames[:1], None)] == ["red"]


def test_look_alikes_are_told_apart_by_geometry_and_tracked(tmp_path, caplog):
    motions = [lane(-0.07), lane(0.07, -1)]
    videos = [film(tmp_path / f"{k}.mp4", c, [(RED, motion) for motion in motions]) for k, c in enumerate(RIG.cameras)]
    with caplog.at_level(logging.INFO, "aptui"):
        tracks = track(videos, rig=RIG).tracks
    assert [each.object for each in tracks] == ["red", "red2"]
    assert all(min(rms_mm(each, motion) for each in tracks) < 3 for motion in motions)
    assert "Found the object red2" in caplog.text


def test_a_long_recording_is_dipped_into_from_end_to_end(tmp_path):
    video = film(tmp_path / "a.mp4", RIG.cameras[0], [(GREEN, lambda times: wander(np.maximum(times, 3.3)))], 4)
    slowed = open_source(SourceSettings(location=str(video), rate=2))
    assert [thing.name for thing in discover_in_recordings([slowed], None)] == ["green"]


@pytest.mark.parametrize(
    ("colour", "name"),
    [((60, 20, 220), "red"), ((0, 130, 250), "orange"), ((40, 220, 230), "yellow"), ((245, 240, 240), "white")],
)
def test_colour_names(colour, name):
    assert colour_name(np.array(colour, float)) == name
