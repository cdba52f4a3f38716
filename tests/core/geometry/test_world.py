from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from aptui.core.capture.frame import Frame
from aptui.core.errors import AptuiError
from aptui.core.formats.rigs.files import read_rig, write_rig
from aptui.core.formats.tracks import write_tracks
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.ground import ground_rig
from aptui.core.geometry.rig import Rig
from aptui.core.geometry.world import world_from_board, world_from_points
from aptui.core.motion import Track
from tests.core.geometry.boards.builders import BOARD, RIG, camera_at, photograph, undistorted

TRUE = undistorted(RIG)
FIRST = TRUE.cameras[0]
OWN = TRUE.reframed(FIRST.rotation.T, FIRST.centre)
"""The same rig in its first camera's frame."""
MARKS = np.array([[0, 0, 0], [0.2, 0, 0], [0.05, -0.15, 0]])
STREET = SimpleNamespace(name="street", size=(640, 480))


def centres(rig):
    return np.array([camera.centre for camera in rig.cameras])


def in_own_frame(points):
    return points @ FIRST.rotation.T + FIRST.translation


def table_frames(board=BOARD, rig=TRUE):
    images = [photograph(board.picture(40), camera, board) for camera in rig.cameras]
    return [[Frame.from_bgr(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))] for image in images]


def on_ground(camera, pixels):
    rays = np.column_stack([camera.undistort(pixels), np.ones(len(pixels))]) @ camera.rotation
    return (camera.centre - rays * camera.centre[2] / rays[:, 2:])[:, :2]


@pytest.mark.parametrize("board", [BOARD, Board(8, 6, 0.03)])
def test_a_board_on_the_table_gives_its_frame_with_z_up(board):
    rig = world_from_board(OWN, board, table_frames(board))
    assert rig.world == "board" and centres(rig) == pytest.approx(centres(TRUE), abs=1e-3)


def test_one_camera_that_sees_the_board_is_enough_and_units_are_converted():
    millimetres = Rig(tuple(replace(c, translation=1000 * c.translation) for c in OWN.cameras), "mm")
    rig = world_from_board(millimetres, BOARD, [[], table_frames()[1]])
    assert rig.unit == "mm" and centres(rig) == pytest.approx(1000 * centres(TRUE), abs=2)


def test_a_board_that_does_not_fit_the_rig_is_refused():
    for board, frames in [(replace(BOARD, square=0.025), table_frames()), (BOARD, table_frames()[::-1])]:
        with pytest.raises(AptuiError, match="disagree"):
            world_from_board(OWN, board, frames)
    with pytest.raises(AptuiError, match="A 9x6 board is in view"):
        world_from_board(OWN, Board(10, 7), table_frames())


@pytest.mark.parametrize("side", [1, -1])
def test_three_points_give_z_up_whichever_side_the_third_is_on(side):
    assert centres(world_from_points(OWN, in_own_frame(MARKS * [1, side, 1]))) == pytest.approx(centres(TRUE))


def test_points_that_cannot_be_right_are_refused():
    for measured, known, cause in [
        (MARKS * [1, 0.01, 1], None, "one line"),
        (MARKS[:2], None, "2 marked points"),
        (MARKS, MARKS * 1000, r"1e\+03 times"),
        (MARKS, MARKS[[2, 0, 1]], "order visited"),
    ]:
        with pytest.raises(AptuiError, match=cause):
            world_from_points(OWN, measured, known)


def test_holding_the_object_on_marks_gives_a_robots_frame(tmp_path, run):
    times = np.arange(0, 12, 1 / 30)
    stops = np.repeat(np.vstack([[-0.1, 0.2, 0.1], MARKS]), 2, axis=0)
    path = np.column_stack([np.interp(times, [0, 2, 3, 5, 6, 8, 9, 12], axis) for axis in stops.T])
    path = in_own_frame(path + np.random.default_rng(0).normal(0, 3e-4, path.shape))
    write_tracks([Track("cap", np.arange(360), times, path, np.ones(360, bool))], tmp_path / "held.csv")
    write_rig(OWN, tmp_path / "own.toml")
    given = [
        "world",
        "--calibration",
        tmp_path / "own.toml",
        "--held",
        tmp_path / "held.csv",
        "-o",
        tmp_path / "robot.toml",
    ]
    assert "rests in 4 places" in run(*given).err
    assert run(*given, "--at", "0.5,0,0.1", "--at", "0.5, 0.2, 0.1", "--at", "0.65,0.05,0.1").code == 0
    x, y, z = centres(TRUE).T
    assert centres(read_rig(tmp_path / "robot.toml")) == pytest.approx(np.c_[0.5 - y, x, z + 0.1], abs=2e-3)


@pytest.mark.parametrize("eye", [[3, -25, 8], [0, -0.01, 40], [10, 10, 30], [0.5, -150, 12]])
@pytest.mark.parametrize(("flip", "origin"), [(1, [0, 0]), (-1, [512_000, 6_210_000])])
def test_four_ground_points_turn_pixels_into_metres(tmp_path, eye, flip, origin):
    camera = replace(camera_at("street", eye, 18 * np.linalg.norm(eye)), distortion=np.zeros(5))
    ground = np.array([[-6, -7, 0], [5, -6, 0], [7, 8, 0], [-5, 6, 0], [1, 2, 0], [-8, 10, 0.0]])
    pixels = camera.project(ground) + np.random.default_rng(0).normal(0, 0.5, (6, 2))
    places = ground[:, :2] * [1, flip]
    write_rig(ground_rig(STREET, pixels[:4], places[:4] + origin), tmp_path / "rig.toml")
    homography = cv2.getPerspectiveTransform(pixels[:4].astype("f4"), places[:4].astype("f4"))
    expected = cv2.perspectiveTransform(pixels[None], homography)[0] + origin
    assert on_ground(read_rig(tmp_path / "rig.toml").cameras[0], pixels) == pytest.approx(expected, abs=0.01)


def test_a_known_lens_corrects_the_ground_for_distortion():
    camera, ground = RIG.cameras[0], np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0], [3, 2, 0]]) / 10
    pixels, lens = camera.project(ground), replace(camera, rotation=np.eye(3), translation=np.zeros(3))
    rig = ground_rig(STREET, pixels[:4], ground[:4, :2], "m", lens)
    assert on_ground(rig.cameras[0], pixels) == pytest.approx(ground[:, :2], abs=1e-5)


def test_ground_points_that_cannot_be_right_are_refused():
    pixels, square = (
        np.array([[80, 400], [560, 410], [430, 150], [220, 150.0]]),
        np.array([[0, 0], [7, 0], [7, 20], [0, 20.0]]),
    )
    for given, ground, cause in [
        (pixels[:3], square[:3], "not 3"),
        (pixels, square[[0, 1, 3, 2]], "swapped"),
        (pixels, square * [1, 0], "one line"),
        (pixels * 2, square, "outside"),
    ]:
        with pytest.raises(AptuiError, match=cause):
            ground_rig(STREET, given, ground)
