import threading

import pytest

from aptui.core.errors import Cancelled
from aptui.core.geometry.calibration import calibrate
from aptui.core.geometry.world import world_from_sources
from aptui.core.tracking.offline import track
from aptui.core.vision.objects import ColouredObject
from aptui.sim.board import BoardSimulation
from aptui.sim.scoring import score_track
from aptui.sim.simulation import Simulation
from tests.core.tracking.synthetic import wander
from tests.core.tracking.synthetic_video import RED, box_on, film, small_rig


def test_a_rig_calibrated_from_the_board_tracks_to_three_millimetres_with_no_boxes():
    board = BoardSimulation(seed=1, poses=12, pause=0.3)
    simulation = Simulation("pick-and-place", seed=1, parts={"train": 2})
    rig = world_from_sources(calibrate(board.sources, board.board).rig, board.board, board.table_sources)
    (found,) = track(simulation.sources, rig=rig).tracks
    score = score_track(found, simulation.truth)
    assert score.rms_mm < 3
    assert score.coverage > 0.98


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
