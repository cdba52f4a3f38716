from dataclasses import fields, replace

import cv2
import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.sim.board import BoardSimulation
from aptui.sim.faults import LATENESS, Faults
from aptui.sim.scoring import match_takes, score_track
from aptui.sim.simulation import Simulation


@pytest.fixture(scope="module")
def streets():
    return Simulation("intersection", 1, {"train": 3})


def blueness(frame):
    """For each chroma sample, roughly how much of it is the disk."""
    return np.clip((frame.u.astype(float) - 140) / 35, 0, 1)


def blue_centre(frame):
    moments = cv2.moments(blueness(frame))
    return 2 * np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5


def same_pixels(one, other):
    return all(np.array_equal(getattr(one, plane), getattr(other, plane)) for plane in "yuv")


@pytest.mark.parametrize(
    ("scenario", "size", "placement"), [("pick-and-place", (640, 480), "three"), ("chessboard", (1920, 1080), "side")]
)
def test_the_disk_is_drawn_where_the_rig_and_the_truth_say(scenario, size, placement):
    simulation = Simulation(scenario, 2, {"train": 1}, size=size, placement=placement)
    for source, camera in zip(simulation.sources, simulation.rig.cameras, strict=True):
        for frame in map(source.frame, range(0, 40, 8)):
            assert (frame.size, source.name) == (size, camera.name)
            [true] = camera.project(simulation.truth.positions(np.array([frame.time])))
            assert blue_centre(frame) == pytest.approx(true, abs=0.4)


def test_frames_are_the_same_in_any_order_and_stay_valid(streets):
    source = streets.sources[1]
    frames = source.frames(20)
    held = next(frames)
    later = [next(frames) for _ in range(12)]
    assert (held.index, held.time) == (20, pytest.approx(20 / 30))
    afresh = Simulation("intersection", 1, {"train": 3}).sources[1]
    assert same_pixels(later[-1], afresh.frame(32)) and same_pixels(held, afresh.frame(20))


def test_the_sensor_is_noisy(streets):
    changes = np.diff([streets.sources[0].frame(index).y[:50, :50].astype(float) for index in range(10)], axis=0)
    assert 1 < changes.std() < 3


def test_the_disk_rests_round_each_move_and_is_away_between(streets):
    first, second, _ = streets.truth.moves
    times = np.array([0, first.start, first.end, first.end + 0.3, first.end + 0.7, second.start - 0.3])
    places = streets.truth.positions(times)
    assert places[0] == pytest.approx(places[1]) and places[2] == pytest.approx(places[3])
    assert np.isnan(places[4]).all() and places[5] == pytest.approx(second.positions[0])
    assert blueness(streets.sources[0].frame(round(times[4] * 30))).max() < 0.1


def test_each_box_lies_inside_its_object():
    simulation = Simulation("cup", parts={"train": 1})
    assert [thing.name for thing in simulation.objects] == ["disk", "cup"]
    for boxes in simulation.boxes.values():
        for source, (x, y, width, height) in zip(simulation.sources, boxes, strict=True):
            saturation = cv2.cvtColor(source.frame(0).to_bgr(), cv2.COLOR_BGR2HSV)[y : y + height, x : x + width, 1]
            assert saturation.min() > 180


@pytest.mark.parametrize("fault", [field.name for field in fields(Faults)])
def test_a_fault_can_be_switched_on_and_off(streets, fault):
    source = streets.sources[1]
    plain = source.frame(40)
    setattr(streets.faults, fault, True)
    faulty = source.frame(40)
    setattr(streets.faults, fault, False)
    assert np.abs(faulty.to_bgr().astype(int) - plain.to_bgr()).max() > 15
    assert same_pixels(plain, source.frame(40))


def test_the_hand_hides_part_of_the_disk_and_at_times_most(streets):
    held = Simulation("intersection", 1, {"train": 3}, faults=Faults(hand=True))
    times = [index for index in range(0, 330, 3) if streets.truth.move_at(index / 30)]
    shares = [blueness(held.sources[0].frame(i)).sum() / blueness(streets.sources[0].frame(i)).sum() for i in times]
    assert min(shares) < 0.2 and 0.4 < np.median(shares) < 0.85


def test_a_late_camera_shows_the_past_and_drops_leave_true_times():
    simulation = Simulation("intersection", 1, {"train": 1}, faults=Faults(late=True), drops=0.2)
    for source, camera, lag in zip(simulation.sources, simulation.rig.cameras, (0, LATENESS), strict=True):
        assert 0.65 < source.frame_count / (30 * simulation.truth.duration) < 0.92
        frame = source.frame(30)
        [true] = camera.project(simulation.truth.positions(np.array([frame.time - lag])))
        assert blue_centre(frame) == pytest.approx(true, abs=0.4)


def test_the_board_gives_back_the_true_lens_and_lies_at_the_origin():
    simulation = BoardSimulation(4, poses=10)
    camera, points = simulation.rig.cameras[0], simulation.board.points

    def corners(frame):
        rough = cv2.findChessboardCorners(frame.y, (9, 6))[1]
        return cv2.cornerSubPix(frame.y, rough, (4, 4), (-1, -1), (cv2.TERM_CRITERIA_COUNT, 20, 0)).reshape(-1, 2)

    views = [corners(simulation.sources[0].frame(45 * pose + 10)) for pose in range(10)]
    error, matrix, *_ = cv2.calibrateCamera([points.astype(np.float32)] * 10, views, (640, 480), None, None)
    assert error < 0.15 and matrix == pytest.approx(camera.matrix, abs=4)
    laid = corners(simulation.table_sources[0].frame(0))
    assert min(np.abs(laid[::order] - camera.project(points)).max() for order in (1, -1)) < 0.3


def test_tracks_are_scored_in_millimetres(streets):
    track = streets.truth.track()
    shifted = replace(track, positions=track.positions + np.array([0.003, 0, 0.004]))
    score = score_track(shifted, streets.truth)
    assert (score.rms_mm, score.coverage, score.phantoms) == (pytest.approx(5), pytest.approx(1, abs=0.01), 0)
    turned = replace(track, positions=shifted.positions[:, [1, 2, 0]])
    assert score_track(turned, streets.truth, align=True).rms_mm < 1e-3
    assert score_track(replace(track, times=track.times + 0.2), streets.truth).phantoms > 10


def test_takes_are_matched_to_moves_one_to_one(streets):
    whole = streets.truth.track().as_take("all")
    first, second, third = streets.truth.moves

    def matches(*spans):
        takes = [replace(whole.select((whole.times >= a) & (whole.times <= b)), id=name) for name, a, b in spans]
        return [take and take.id for _, take in match_takes(takes, streets.truth)]

    assert matches(("c", third.start, third.end), ("a", first.start + 0.2, first.end)) == ["a", None, "c"]
    assert matches(("both", first.start, second.end), ("bit", third.start, third.start + 0.5)) == [None] * 3
    assert matches() == [None] * 3


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"size": (641, 480)}, "even"),
        ({"placement": "under"}, "front"),
        ({"parts": ["unseen"]}, "0 takes"),
        ({"seed": -1}, "seed"),
    ],
)
def test_wrong_choices_are_refused(choice, words):
    with pytest.raises(AptuiError, match=words):
        Simulation("cup", **choice)
