from dataclasses import replace

import numpy as np
import pytest

from aptui.core.tracking.refinement.refine import refine
from tests.core.tracking.synthetic import errors_mm, make_rig, rms_mm, shuttle, sight_all, turned, wander

RIG = make_rig()


def with_cameras(rig, **changes):
    return replace(rig, cameras=tuple(changes.get("abcd"[k], camera) for k, camera in enumerate(rig.cameras)))


def test_a_leap_to_a_look_alike_and_back_is_dropped_in_one_camera():
    (seen,) = sight_all(make_rig(1), {"a": wander})
    true = seen.detections["a"][:, 2:4].copy()
    seen.detections["a"][[30, 70, 71, 72], 2:4] = 600, 20
    result = refine([seen], None)
    assert np.abs(result.tracks[0].positions - true).max() < 1
    assert np.flatnonzero(~result.tracks[0].seen).tolist() == [30, 70, 71, 72]
    assert result.quality[0].objects["a"].rejected == 4


def test_no_rows_are_made_while_one_of_two_cameras_follows_something_else():
    sightings = sight_all(RIG, {"a": wander}, 8, delay=[0, 0.02])
    sightings[1].detections["a"][90:170, 2:4] = 560, 200
    result = refine(sightings, RIG)
    assert result.fault is None
    assert errors_mm(result.tracks[0], wander).max() < 3
    assert 155 <= len(result.tracks[0]) <= 165
    assert [camera.objects["a"].rejected for camera in result.quality] == [0, 80]


def test_a_third_camera_outvotes_the_one_that_is_wrong():
    rig = make_rig(3)
    sightings = sight_all(rig, {"a": wander}, 8)
    sightings[0].detections["a"][90:170, 2:4] += 80, 60
    (track,) = refine(sightings, rig).tracks
    assert len(track) == 240
    assert track.seen.all()
    assert errors_mm(track, wander).max() < 1


def passing(sign):
    def motion(times):
        lift = 0.03 * (1 + sign) * np.cos(times - 2) ** 2
        return np.column_stack(
            [sign * 0.2 * np.sin(np.pi / 2 * (times - 2)), -0.012 * sign + 0.05 * sign * np.sin(times - 2), lift]
        )

    return motion


def exchange(seen, frames):
    a, b = seen.detections["a"], seen.detections["b"]
    a[frames], b[frames] = b[frames].copy(), a[frames].copy()


@pytest.mark.parametrize("camera", [0, 1])
@pytest.mark.parametrize("frames", [slice(60, None), slice(60, 120), slice(25, 40)], ids=["for good", "twice", "apart"])
def test_look_alikes_exchanged_by_either_camera_get_their_names_back(camera, frames):
    motions = {"a": passing(1), "b": passing(-1)}
    sightings = sight_all(RIG, motions, 5, delay=[0, 0.01])
    exchange(sightings[camera], frames)
    result = refine(sightings, RIG)
    assert result.fault is None
    for track in result.tracks:
        assert len(track) == 150
        assert rms_mm(track, motions[track.object]) < 1.5


@pytest.mark.parametrize(("count", "order"), [(2, "ba"), (3, "bac"), (4, "cabd")])
def test_swapped_cameras_are_named_in_the_order_that_fits(count, order):
    rig = make_rig(count)
    sightings = sight_all(rig, {"a": wander}, delay=[0, 0.1, 0, 0.02])
    fault = refine([sightings["abcd".index(name)] for name in order], rig).fault
    assert "swapped" in fault
    assert f"order {', '.join('abcd'[:count])}." in fault


def test_swapped_parallel_cameras_show_by_points_behind_them():
    first = RIG.cameras[0]
    rig = with_cameras(RIG, b=replace(first, translation=first.translation - [0.1, 0, 0]))
    assert "order a, b" in refine(sight_all(rig, {"a": wander})[::-1], rig).fault


def test_one_recording_given_twice_is_a_fault():
    first, _ = sight_all(RIG, {"a": wander})
    assert "same pictures" in refine([first, first], RIG).fault


@pytest.mark.parametrize(("degrees", "axis"), [(1, (1, 0, 0)), (8, (1, 0, 0)), (6, (0, 0, 1))])
def test_a_camera_turned_since_the_calibration_is_a_fault(degrees, axis):
    moved = with_cameras(RIG, b=turned(RIG.cameras[1], degrees, axis))
    assert "bumped" in refine(sight_all(moved, {"a": wander}), RIG).fault


def test_among_three_cameras_the_bumped_one_is_named():
    rig = make_rig(3)
    moved = with_cameras(rig, b=turned(rig.cameras[1], 2))
    assert "camera of b was bumped" in refine(sight_all(moved, {"a": wander}), rig).fault


@pytest.mark.parametrize("frame", [45, 120, 195])
def test_a_small_bump_during_the_recording_is_dated(frame):
    sightings = sight_all(RIG, {"a": shuttle}, 8)
    after = sight_all(with_cameras(RIG, a=turned(RIG.cameras[0], 0.3)), {"a": shuttle}, 8)
    sightings[0].detections["a"][frame:] = after[0].detections["a"][frame:]
    assert f"at about {frame / 30:.1f} s" in refine(sightings, RIG).fault


@pytest.mark.parametrize("seed", range(10))
def test_an_imperfect_rig_is_neither_refused_nor_given_an_offset(seed):
    rng = np.random.default_rng(seed)
    cameras = [
        replace(turned(c, 0.1, rng.normal(size=3)), distortion=c.distortion * rng.uniform(0.7, 1.3))
        for c in RIG.cameras
    ]
    result = refine(sight_all(replace(RIG, cameras=tuple(cameras)), {"a": wander}, noise=[0.3, 0.3]), RIG)
    assert result.fault is None
    assert abs(result.offsets[1]) < 2e-3
    assert result.tracks[0].seen.sum() == 120


def test_boxes_on_different_things_are_a_fault():
    first, _ = sight_all(RIG, {"a": wander})
    _, second = sight_all(RIG, {"a": lambda times: shuttle(times) * [1, 0, 0.2] + [0, -0.25, 0]})
    assert "different things" in refine([first, second], RIG).fault
