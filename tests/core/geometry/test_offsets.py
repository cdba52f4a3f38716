import numpy as np
import pytest

from aptui.core.tracking.refinement.quality import quality_rows
from aptui.core.tracking.refinement.refine import refine
from tests.core.tracking.synthetic import make_rig, rms_mm, shuttle, sight, sight_all, wander

RIG = make_rig()


@pytest.mark.parametrize("delay", [0.003, -0.014, 0.25, -0.9, 4.321])
def test_the_offset_is_found_to_a_fraction_of_a_millisecond(delay):
    result = refine(sight_all(RIG, {"a": wander}, 12, delay=[0, delay]), RIG)
    assert result.offsets == pytest.approx((0, delay), abs=4e-4)
    assert rms_mm(result.tracks[0], wander) < 0.7


@pytest.mark.parametrize("seed", range(4))
def test_cameras_in_step_keep_their_timestamps_exactly(seed):
    sightings = [sight(camera, {"a": shuttle}, seed=2 * seed + k) for k, camera in enumerate(RIG.cameras)]
    clock = refine(sightings, RIG).quality[1].clock
    assert clock.offset == 0
    assert clock.error < 1e-3


def test_each_of_four_cameras_has_its_own_rate_length_and_start():
    rig, delays = make_rig(4), [0, 0.4, -0.123, 0.011]
    sightings = [
        sight(camera, {"a": wander}, seconds, rate=rate, delay=delay, seed=rate)
        for camera, seconds, rate, delay in zip(rig.cameras, [5, 3, 6, 4], [30, 25, 60, 15], delays, strict=True)
    ]
    result = refine(sightings, rig)
    assert result.offsets == pytest.approx(delays, abs=5e-4)
    assert len(result.tracks[0]) == 150
    assert rms_mm(result.tracks[0], wander) < 0.2


@pytest.mark.parametrize("reach", [0.0, 0.02], ids=["at rest", "along the epipolar lines"])
def test_motion_that_cannot_show_the_offset_is_said_not_to(reach):
    def sideways(times):
        return np.column_stack([10 * reach * np.sin(2 * times), 0 * times, 0 * times])

    result = refine(sight_all(RIG, {"a": sideways}, delay=[0, 0.01]), RIG)
    assert result.offsets == (0, 0)
    assert quality_rows(result.quality)[1][-1] == "unobservable"
    assert result.fault is None


def test_one_short_move_in_a_long_rest_is_enough():
    def once(times):
        return shuttle(np.clip(times - 10, 0, 1.6))

    assert refine(sight_all(RIG, {"a": once}, 25, delay=[0, 0.31]), RIG).offsets[1] == pytest.approx(0.31, abs=1e-3)


def test_clocks_that_drift_apart_are_followed():
    result = refine(sight_all(RIG, {"a": wander}, 240, delay=[0, 0.1], drift=[0, 2e-4]), RIG)
    assert result.quality[1].clock.drift == pytest.approx(2e-4, rel=0.02)
    assert rms_mm(result.tracks[0], wander) < 0.5


def test_given_offsets_are_used_as_they_are():
    result = refine(sight_all(RIG, {"a": wander}, delay=[0, 0.2]), RIG, offsets=[0, 0.2001])
    assert result.offsets == (0, 0.2001)
    assert rms_mm(result.tracks[0], wander) < 0.6
