import threading

import cv2
import numpy as np
import pytest

from aptui.core.capture.frame import Frame
from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.sources import open_source
from aptui.core.errors import AptuiError, Cancelled
from aptui.core.geometry.calibration.solving import calibrate
from aptui.core.geometry.world import world_from_sources
from aptui.core.tracking.offline import track
from aptui.core.tracking.overlay import write_overlay
from aptui.core.vision.objects import Box, ColouredObject
from aptui.sim.board import BoardSimulation
from aptui.sim.scoring import score_track
from aptui.sim.simulation import Simulation
from tests.core.tracking.synthetic import wander
from tests.core.tracking.synthetic_video import RED, SIZE, box_on, film, pictures, small_rig


def test_a_rig_calibrated_from_the_board_tracks_to_three_millimetres_with_no_boxes():
    board = BoardSimulation(seed=1, poses=12, pause=0.3)
    simulation = Simulation("pick-and-place", seed=1, parts={"train": 2})
    rig = world_from_sources(calibrate(board.sources, board.board).rig, board.board, board.table_sources)
    (found,) = track(simulation.sources, rig=rig).tracks
    score = score_track(found, simulation.truth)
    assert score.rms_mm < 3
    assert score.coverage > 0.98


def test_a_camera_that_pans_during_the_recording_is_refused(tmp_path):
    rig = small_rig(1)
    with VideoRecorder(tmp_path / "panned.mp4", SIZE, 30) as video:
        for frame in pictures(rig.cameras[0], [(RED, wander)], 4):
            video.write(Frame.from_bgr(np.roll(frame.to_bgr(), 4 * (frame.time > 1.5), 1), frame.index, frame.time))
    with pytest.raises(AptuiError, match=r"panned was bumped .* 2 s"):
        track(tmp_path / "panned.mp4", [ColouredObject.from_boxes("ball", [box_on(rig.cameras[0], wander)])], rig)


def test_cancelling_stops_every_thread(tmp_path):
    rig = small_rig()
    videos = [film(tmp_path / f"{k}.mp4", camera, [(RED, wander)], 1) for k, camera in enumerate(rig.cameras)]
    ball = ColouredObject.from_boxes("ball", [box_on(camera, wander) for camera in rig.cameras])
    before = set(threading.enumerate())

    def cancel(stage, done, total):
        assert threading.current_thread() is threading.main_thread()
        raise Cancelled

    with pytest.raises(Cancelled):
        track(videos, [ball], rig, cancel)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(("broken", "sampled"), [(10, 0), (10, 20), (0, 20)])
def test_an_unreadable_picture_shifts_no_frame_number(tmp_path, broken, sampled):
    (folder := tmp_path / "pictures").mkdir()
    for index in range(30):
        picture = cv2.circle(np.full((120, 320, 3), 150, np.uint8), (30 + 8 * index, 60), 12, (30, 30, 220), -1)
        cv2.imwrite(str(folder / f"{index}.png"), picture)
    (folder / f"{broken}.png").write_text("cut short")
    sources = [open_source(folder)]
    result = track(sources, [ColouredObject.from_boxes("ball", [Box(25 + 8 * sampled, 55, 10, 10)], sampled)])
    (ball,) = result.tracks
    assert ball.frames[ball.seen].tolist() == [index for index in range(30) if index != broken]
    assert ball.times == pytest.approx(ball.frames / 30)
    assert ball.positions[:, 0] == pytest.approx(30 + 8 * ball.frames, abs=0.5)
    for name in ("overlay.png", "overlay.mp4"):
        write_overlay(sources, result, tmp_path / name)


def test_perspective_does_not_sink_a_disk_into_the_table():
    simulation = Simulation("intersection", 3, {"train": 2})
    (found,) = track(simulation.sources, simulation.objects, simulation.rig).tracks
    assert np.linalg.norm(np.nanmean(found.positions - simulation.truth.positions(found.times), axis=0)) < 0.00025
