from typing import get_args

import numpy as np
import pytest

from aptui.core.capture.frame import Frame
from aptui.core.geometry.rig import Camera
from aptui.core.vision.objects import PictureFilter, ViewSettings
from aptui.core.vision.view import Background, filtered, undistorted
from tests.core.vision.pictures import disk, follow, paint, sampled


@pytest.mark.parametrize(
    ("name", "centre", "beside"),
    [("median", 0, 0), ("gaussian", 64, 32), ("box", 28, 28), ("dilate", 255, 255), ("erode", 0, 0)],
)
def test_what_each_filter_does_to_one_white_pixel(name, centre, beside):
    image = np.zeros((8, 8, 3), np.uint8)
    image[4, 4] = 255
    result = filtered(Frame.from_bgr(image), ViewSettings(filters=(name,))).to_bgr()
    assert result[4, 4:6, 1].tolist() == pytest.approx([centre, beside], abs=2)


@pytest.mark.parametrize("name", get_args(PictureFilter))
def test_an_object_is_followed_through_each_filter(name):
    frames = [paint([disk(100 + 80j + 5 * index)], index) for index in range(3)]
    assert abs(follow(frames, [sampled(frames[0], 100 + 80j)], filters=(name,))["it"][2] - (110 + 80j)) < 0.5


def test_the_background_follows_slow_light_and_does_not_swallow_a_newcomer():
    background = Background(paint([]), ViewSettings(background_seconds=0.5))
    for index in range(1, 60):
        background.remove(paint([disk(100 + 80j)] * (index > 30), index, gain=1 - index / 400))
    foreground = background.foreground((320, 240))
    assert foreground[74:87, 94:107].all()
    assert foreground.mean() < 0.02


def test_background_subtraction_hides_what_stands_still_but_keeps_a_resting_object():
    path = np.concatenate([np.full(20, 60 + 60j), np.linspace(60 + 60j, 160 + 60j, 10), np.full(20, 160 + 60j)])
    thing = sampled(paint([disk(path[0])]), path[0])
    frames = [paint([disk(200 + 180j), disk(at)], index) for index, at in enumerate(path)]
    assert abs(follow(frames, [thing], background=True, background_seconds=0.05)["it"] - path).max() < 0.5
    absent = [paint([disk(200 + 180j)], index) for index in range(3)]
    assert np.isfinite(follow(absent, [thing])["it"]).all()
    assert np.isnan(follow(absent, [thing], background=True)["it"]).all()


@pytest.mark.parametrize("fisheye", [False, True])
def test_an_undistorted_view_shows_a_point_where_a_pinhole_would(fisheye):
    matrix = np.array([[300.0, 0, 160], [0, 300, 120], [0, 0, 1]])
    camera = Camera("", matrix, np.array([-0.3, 0.05, 0, 0]), fisheye=fisheye)
    seen = complex(*camera.project(np.array([[0.4, 0.3, 1]]))[0])
    frame = paint([disk(seen, radius=6)])
    assert abs(follow([undistorted(frame, camera)], [sampled(frame, seen)])["it"][0] - (280 + 210j)) < 0.6
