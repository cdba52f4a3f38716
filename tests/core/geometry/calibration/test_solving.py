import pickle
from dataclasses import replace

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.poses import rigid_fit
from aptui.core.geometry.calibration.solving import solve
from aptui.core.geometry.rig import Rig
from tests.core.geometry.boards.builders import BOARD, RIG, camera_at, located, survey, waved, with_views

VOLUME = np.mgrid[-0.15:0.15:4j, -0.1:0.1:4j, 0:0.1:2j].reshape(3, -1).T


def error_mm(result, true_rig=RIG):
    """Of the shape and size of the working volume."""
    found = located(result.rig, true_rig, VOLUME)
    return 1000 * np.sqrt(np.mean(np.sum((rigid_fit(found, VOLUME).apply(found) - VOLUME) ** 2, axis=1)))


def test_cameras_that_began_seconds_apart_are_calibrated_from_a_board_that_never_rests():
    rig = replace(RIG, cameras=(*RIG.cameras, camera_at("top", [0, 0.25, 0.8], 700)))
    result = pickle.loads(pickle.dumps(solve(survey(rig, began=[0, 4.321, -2.017]))))
    assert [camera.offset for camera in result.cameras] == pytest.approx([0, 4.321, -2.017], abs=1e-3)
    assert [camera.matrix[0, 0] for camera in result.rig.cameras] == pytest.approx([600, 560, 700], rel=0.005)
    assert error_mm(result, rig) < 0.3 and result.rms_px < 0.16
    assert result.rig.unit == "m" and not result.warnings


@pytest.mark.parametrize("board", [Board(8, 6, 0.03), Board(6, 6, 0.03)])
def test_corners_that_run_another_way_in_one_camera_are_put_in_order(board):
    rig = replace(RIG, cameras=(RIG.cameras[0], camera_at("upside-down", [0.2, 0.2, 0.7], roll=3.0)))
    result = solve(survey(rig, board, photographs=True))
    assert result.rms_px < 0.16 and error_mm(result, rig) < 0.4


def test_a_camera_is_placed_through_another_if_it_shares_nothing_with_the_first():
    rig = replace(RIG, cameras=(*RIG.cameras, camera_at("far", [0.3, 0.2, 0.75])))
    views = survey(rig, times=np.arange(30) * 1.7, photographs=True)
    for number, kept in ((0, views.cameras[0].times < 25), (2, views.cameras[2].times > 25)):
        views = with_views(
            views, number, times=views.cameras[number].times[kept], corners=views.cameras[number].corners[kept]
        )
    assert error_mm(solve(views), rig) < 0.5


@pytest.mark.parametrize(("focal", "distance", "fisheye"), [(230, 0.3, True), (330, 0.45, False), (2400, 3.0, False)])
def test_fisheye_wide_and_long_lenses(focal, distance, fisheye):
    places = np.array([[-0.2, 0, 1], [0.2, -0.1, 1]]) * distance
    rig = Rig(tuple(camera_at(f"c{n}", place, focal, fisheye=fisheye) for n, place in enumerate(places)))
    result = solve(survey(rig, times=np.arange(24) * 1.7, photographs=True))
    assert [camera.fisheye for camera in result.rig.cameras] == [fisheye] * 2
    assert error_mm(result, rig) < 0.6


def test_a_bowed_board_does_no_harm():
    def bowed(board, time):
        corners = waved(board, time)
        normal = np.cross(corners[1] - corners[0], corners[9] - corners[0]) / board.square**2
        return corners + np.outer(0.0015 * (board.points[:, 0] / 0.12) ** 2, normal)

    result = solve(survey(place=bowed, photographs=True))
    assert result.rms_px < 0.16 and error_mm(result) < 0.3


def test_a_wrongly_paired_photograph_is_left_out():
    views = survey(photographs=True)
    corners = views.cameras[1].corners.copy()
    corners[3], corners[6] = corners[8], corners[6] + [5, 0]
    result = solve(with_views(views, 1, corners=corners))
    assert error_mm(result) < 0.4 and "Left out" in result.warnings[-1]


@pytest.mark.parametrize("tilt", [0, 0.05])
def test_views_from_one_angle_are_refused(tilt):
    with pytest.raises(AptuiError, match=r"[Tt]ilt"):
        solve(survey(place=lambda board, time: waved(board, time, tilt), photographs=True))


def test_cameras_that_cannot_belong_together_are_refused():
    views = survey(photographs=True)
    second = views.cameras[1]
    moved = survey(replace(RIG, cameras=(RIG.cameras[0], camera_at("right", [0.3, -0.1, 0.7], 560))), photographs=True)
    half = second.times < 11
    bumped = {
        "times": np.r_[second.times[half], moved.cameras[1].times[moved.cameras[1].times > 11]],
        "corners": np.r_[second.corners[half], moved.cameras[1].corners[moved.cameras[1].times > 11]],
    }
    for changes, cause in [
        ({"corners": second.corners[::-1]}, "disagree"),
        (bumped, "moved"),
        ({"times": second.times + 0.5}, "share too few"),
        ({"times": views.cameras[0].times, "corners": views.cameras[0].corners}, "same camera"),
    ]:
        with pytest.raises(AptuiError, match=cause):
            solve(with_views(views, 1, **changes))


def test_a_camera_nudged_half_way_is_refused():
    nudged = replace(RIG, cameras=(RIG.cameras[0], camera_at("right", [0.2, -0.2, 0.7], 560, roll=0.02)))
    before, after = survey().cameras[1], survey(nudged).cameras[1]
    early, late = before.times < 7, after.times >= 7
    times, corners = np.r_[before.times[early], after.times[late]], np.r_[before.corners[early], after.corners[late]]
    with pytest.raises(AptuiError, match="moved"):
        solve(with_views(survey(), 1, times=times, corners=corners))


def test_one_camera_gives_its_lens_and_a_missing_unit_is_said():
    result = solve(survey(replace(RIG, cameras=RIG.cameras[:1]), replace(BOARD, unit=""), photographs=True))
    assert result.rig.cameras[0].matrix == pytest.approx(RIG.cameras[0].matrix, abs=3)
    assert result.rig.unit == "" and "no unit" in result.warnings[-1]
