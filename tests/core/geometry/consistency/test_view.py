import cv2
import numpy as np
import pytest

from aptui.core.capture.frame import Frame
from aptui.core.geometry.consistency.view import ViewWatch
from tests.core.tracking.synthetic import make_rig

ROOM = cv2.resize(np.random.default_rng(0).integers(40, 200, (60, 80, 3), dtype=np.uint8), (640, 480))


def moved_at(pictures):
    watch = ViewWatch(make_rig().cameras[0])
    for second, picture in enumerate(pictures):
        watch.see(Frame.from_bgr(picture, 30 * second, float(second)))
    return watch.moved_at


@pytest.mark.parametrize("pixels", [4, 60])
def test_a_lasting_shift_of_the_whole_picture_is_dated(pixels):
    assert moved_at([ROOM] * 3 + [np.roll(ROOM, pixels, axis=1)] * 2) == 3


def test_a_shake_that_settles_back_is_no_move():
    assert moved_at([ROOM, np.roll(ROOM, 8, axis=0), ROOM, ROOM]) is None


def test_dimmer_light_is_no_move():
    assert moved_at([ROOM, ROOM // 2, ROOM // 3, ROOM // 3]) is None


def test_a_large_thing_that_shifts_is_no_move():
    covered = ROOM.copy()
    covered[:, :470] = np.roll(ROOM, 12, axis=1)[:, :470]
    assert moved_at([ROOM, covered, covered, covered]) is None


def test_a_ball_before_a_blank_wall_is_no_move():
    before, after = (cv2.circle(np.full_like(ROOM, 120), (x, 240), 60, (0, 0, 250), -1) for x in (300, 330))
    assert moved_at([before, after, after, after]) is None
