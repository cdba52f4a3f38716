from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.geometry.triangulation import midpoint
from aptui.core.motion import DERIVED_COLUMNS
from aptui.core.tracking.refinement.refine import refine
from tests.core.tracking.synthetic import RADIUS, errors_mm, make_rig, rms_mm, shuttle, sight_all, wander

RIG = make_rig()


@pytest.mark.parametrize("triangulation", ["reprojection", "midpoint"])
def test_the_track_beats_triangulating_frame_by_frame(triangulation):
    sightings = sight_all(RIG, {"a": wander}, 8)
    points = [
        camera.undistort(seen.detections["a"][:, 2:4]) for camera, seen in zip(RIG.cameras, sightings, strict=True)
    ]
    (track,) = refine(sightings, RIG, triangulation=triangulation).tracks
    plain = replace(track, positions=midpoint(RIG.cameras, points))
    assert rms_mm(track, wander) < 0.65 * rms_mm(plain, wander)


def test_the_derived_columns_are_true():
    (track,) = refine(sight_all(RIG, {"a": wander}, 8), RIG).tracks
    before, here, after = (wander(track.times + step) for step in (-1e-3, 0, 1e-3))
    velocities, accelerations = (np.column_stack([track.extras[kind + axis] for axis in "xyz"]) for kind in "va")
    assert tuple(track.extras) == DERIVED_COLUMNS
    assert np.std(velocities - (after - before) / 2e-3) < 0.005
    assert np.std(accelerations - (after - 2 * here + before) / 1e-6) < 0.05
    assert track.extras["size"] == pytest.approx(2 * RADIUS, rel=0.02)
    assert (track.unit, track.origin) == ("m", "a")


@pytest.mark.parametrize("noise", [0.05, 0.5])
def test_sigma_is_the_real_error_whatever_the_detector_claims(noise):
    (track,) = refine(sight_all(RIG, {"a": shuttle}, 20, noise=[noise] * 2), RIG).tracks
    assert 1000 * np.sqrt(np.mean(track.extras["sigma"] ** 2)) == pytest.approx(rms_mm(track, shuttle), rel=0.25)


def test_the_unit_and_the_origin_change_nothing():
    sightings, far = sight_all(RIG, {"a": shuttle}), np.array([5e8, -2e9, 0])
    cameras = [replace(c, translation=1000 * c.translation - c.rotation @ far) for c in RIG.cameras]
    late = [
        replace(s, frame_times=s.frame_times + 1e6, detections={"a": s.detections["a"] + np.eye(8)[1] * 1e6})
        for s in sightings
    ]
    moved = refine(late, replace(RIG, cameras=tuple(cameras))).tracks[0]
    assert np.abs(moved.positions - far - 1000 * refine(sightings, RIG).tracks[0].positions).max() < 0.01


def test_a_bounce_stays_sharp_while_a_rest_is_smoothed():
    def dropped(times):
        flight = np.clip(times - 2, 0, 1.6) % 0.4
        return np.column_stack([0.1 * np.clip(times - 2, 0, 1.6), 0 * times, 9.81 / 2 * flight * (0.4 - flight)])

    (track,) = refine(sight_all(RIG, {"a": dropped}), RIG).tracks
    errors = errors_mm(track, dropped)
    assert errors.max() < 3  # it moves 65 mm a frame
    assert errors[:50].mean() < 0.35


@pytest.mark.parametrize("cameras", [1, 2])
def test_a_short_loss_is_filled_and_a_long_one_has_no_rows(cameras):
    rig = make_rig(cameras)
    short, long = (refine(sight_all(rig, {"a": wander}, hidden=[(1.01, end)] * 2), rig) for end in (1.51, 1.55))
    assert short.tracks[0].frames[~short.tracks[0].seen].tolist() == list(range(31, 46))
    assert long.tracks[0].frames.tolist() == [*range(31), *range(47, 120)]
    assert long.tracks[0].seen.all()
    quality = long.quality[0].objects["a"]
    assert (quality.seen, quality.gaps, quality.longest_gap) == pytest.approx((104 / 120, 1, 16 / 30))


def test_a_filled_gap_follows_the_motion_and_owns_up_to_it():
    (track,) = refine(sight_all(RIG, {"a": wander}, hidden=[(1.01, 1.4)] * 2), RIG).tracks
    assert errors_mm(track, wander).max() < 2
    assert track.extras["sigma"][36] > 1.5 * np.median(track.extras["sigma"])


def test_one_camera_alone_does_not_carry_a_track_for_long():
    (track,) = refine(sight_all(RIG, {"a": wander}, hidden=[None, (1.01, 2.99)]), RIG).tracks
    assert track.frames.tolist() == [*range(31), *range(90, 120)]


def test_with_no_rig_the_track_is_in_pixels():
    rig = make_rig(1)
    result = refine([replace(sight_all(rig, {"a": wander})[0], first_frame=500)], None)
    (track,) = result.tracks
    assert (track.unit, track.frames[0], "vz" in track.extras) == ("px", 500, False)
    assert np.std(track.positions - rig.cameras[0].project(wander(track.times))) < 0.07  # detected to 0.1
    assert result.quality[0].objects["a"].reprojection_px == pytest.approx(0.12, abs=0.04)


def test_a_rig_of_one_camera_measures_on_the_ground():
    def sliding(times):
        return wander(times) * [1, 1, 0]

    rig = make_rig(1)
    (track,) = refine(sight_all(rig, {"a": sliding}), rig).tracks
    assert track.positions.shape == (120, 2)
    assert rms_mm(track, sliding) < 0.2


def test_an_object_that_was_never_located_has_an_empty_track_and_a_warning():
    first, second = sight_all(RIG, {"a": wander, "b": shuttle})
    result = refine([first, replace(second, detections={"a": second.detections["a"]})], RIG)
    assert [len(track) for track in result.tracks] == [120, 0]
    assert result.warnings == ("b was never located, and has no track.",)


def test_a_long_track_has_no_seams():
    (track,) = refine(sight_all(RIG, {"a": wander}, 140, hidden=[(66.5, 66.8), (130.01, 134.99)]), RIG).tracks
    assert track.frames.tolist() == [*range(3901), *range(4050, 4200)]
    assert np.array_equal(track.times, track.frames / 30)
    assert errors_mm(track, wander).max() < 2.5


def test_a_rig_of_other_cameras_is_refused():
    with pytest.raises(AptuiError, match="3 cameras"):
        refine(sight_all(RIG, {"a": wander}), make_rig(3))


@given(
    seed=st.integers(0, 10**6),
    cameras=st.integers(1, 3),
    frames=st.sampled_from([0, 1, 2, 5, 30, 90]),
    share=st.sampled_from([0.05, 0.3, 0.9]),
    wild=st.sampled_from([0, 0.1, 1]),
)
def test_any_detections_give_finite_rows_in_order(seed, cameras, frames, share, wild):
    rig, rng = make_rig(cameras), np.random.default_rng(seed)
    sightings = sight_all(rig, {"a": wander, "b": shuttle}, frames / 30)
    for seen in sightings:
        for name, rows in seen.detections.items():
            astray = rng.random(frames) < wild
            rows[astray, 2:] = rng.uniform(0, [640, 480, 500, 20, 300, 300], (astray.sum(), 6))
            seen.detections[name] = rows[rng.random(frames) < share]
    for track in refine(sightings, rig).tracks:
        assert np.isfinite([*track.positions.T, *track.extras.values()]).all()
        assert (np.diff(track.frames) > 0).all()
