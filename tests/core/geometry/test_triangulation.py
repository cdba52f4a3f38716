import numpy as np
import pytest

from aptui.core.geometry.rig import Camera
from aptui.core.geometry.triangulation import epipolar_misses, midpoint, on_ground, pinhole, triangulate
from tests.core.tracking.synthetic import camera_at, make_rig, wander

POSITIONS = wander(np.linspace(0, 5, 50))


def parallel_pair():
    matrix = np.diag([500.0, 500, 1])
    return [Camera("", matrix, np.zeros(5), translation=np.array([-x, 0, 0])) for x in (0.0, 1.0)]


@pytest.mark.parametrize("count", [2, 4])
def test_exact_rays_give_the_positions(count):
    cameras = make_rig(count).cameras
    points = [pinhole(camera, POSITIONS) for camera in cameras]
    assert np.allclose(midpoint(cameras, points), POSITIONS)
    assert np.allclose(triangulate(cameras, points, [np.ones(50)] * count), POSITIONS)


def test_the_midpoint_halves_the_shortest_segment_between_skew_rays():
    first, second = parallel_pair()
    a, b = np.array([0.2, 0.1, 1]), np.array([-0.3, -0.05, 1])
    s, t, _ = np.linalg.solve(np.column_stack([a, -b, np.cross(a, b)]), second.centre)
    assert np.allclose(midpoint([first, second], [a[None, :2], b[None, :2]]), (s * a + second.centre + t * b) / 2)


def test_a_single_ray_or_parallel_rays_fix_nothing():
    points = [np.array([[0.1, 0.0], [0.1, 0.0]]), np.array([[np.nan, np.nan], [0.1, 0.0]])]
    assert np.isnan(midpoint(parallel_pair(), points)).all()


def test_a_near_camera_counts_for_more_than_a_far_one():
    cameras = [camera_at((0, -0.5, 0.5)), camera_at((0.5, 0, 0.5)), camera_at((-6, 3, 4))]
    rng = np.random.default_rng(0)
    points = [pinhole(camera, POSITIONS) + rng.normal(0, 1e-3, (50, 2)) for camera in cameras]
    best, nearest = triangulate(cameras, points, [np.ones(50)] * 3), midpoint(cameras, points)
    assert np.std(best - POSITIONS) < np.std(nearest - POSITIONS) / 2


def test_the_miss_of_cameras_side_by_side_is_the_difference_of_rows():
    miss = epipolar_misses(*parallel_pair(), np.array([0.3, 0.100]), np.array([-0.1, 0.104]))
    assert abs(miss) == pytest.approx(2.0)


def test_rays_above_the_horizon_never_reach_the_ground():
    camera = camera_at((0, -5, 1))
    found = on_ground(camera, pinhole(camera, np.array([[0.5, 2, 0], [0, 5, 3]])))
    assert np.allclose(found[0], [0.5, 2, 0])
    assert np.isnan(found[1]).all()
