from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.geometry.matching import match_rig
from aptui.core.geometry.rig import Rig
from tests.core.geometry.boards.builders import RIG, camera_at

POINTS = np.array([[0.1, 0.05, 0], [-0.2, 0.1, 0.1]])


def sources(*names, size=(640, 480)):
    return [SimpleNamespace(name=name, size=size) for name in names]


def rig_of(*names):
    return Rig(tuple(camera_at(name, [0.1 * number, 0, 1]) for number, name in enumerate(names)))


@pytest.mark.parametrize(
    ("cameras", "given", "chosen"),
    [
        ("left right", "Right left", "right left"),
        ("left right", "take3_right take3_left", "right left"),
        ("A B C", "trial-camC trial-camA", "C A"),
        ("left right", "b a", "left right"),
        ("cam0 cam1", "cam1 cam2", "cam0 cam1"),
        ("left right", "left left", "left right"),
    ],
)
def test_cameras_go_by_name_and_else_in_order(cameras, given, chosen):
    assert [c.name for c in match_rig(rig_of(*cameras.split()), sources(*given.split())).cameras] == chosen.split()


def test_the_same_shape_is_rescaled_and_padding_is_not():
    pixels = RIG.cameras[1].project(POINTS)
    half, padded = (match_rig(RIG, sources("a", "b", size=size)).cameras[1] for size in [(320, 240), (640, 488)])
    assert half.project(POINTS) == pytest.approx((pixels + 0.5) / 2 - 0.5)
    assert padded.project(POINTS) == pytest.approx(pixels) and padded.size == (640, 488)


def test_a_rig_with_no_size_is_held_against_its_principal_point():
    rig = Rig(tuple(replace(camera, size=None) for camera in RIG.cameras))
    assert match_rig(rig, sources("a", "b")).cameras[0].size == (640, 480)
    with pytest.raises(AptuiError, match="about 650x466"):
        match_rig(rig, sources("a", "b", size=(1280, 960)))


@pytest.mark.parametrize(
    ("rig", "given", "cause"),
    [
        (RIG, sources("a", "b", size=(1280, 720)), "1280x720.*640x480"),
        (RIG, sources("a", "b", size=(480, 640)), "on its side"),
        (RIG, sources("a", "b", "c"), "2 cameras, but there are 3"),
        (RIG, sources("left"), "only source"),
        (rig_of("x", "y", "z"), sources("a", "b"), r"\(x, y, z\)"),
        (Rig((replace(RIG.cameras[0], translation=np.zeros(3)),)), sources("a"), "world frame"),
    ],
)
def test_a_rig_for_other_cameras_is_refused(rig, given, cause):
    with pytest.raises(AptuiError, match=cause):
        match_rig(rig, given)
