"""From pictures of the simulated board to positions on the table."""

import shutil
from contextlib import ExitStack
from dataclasses import replace

import cv2
import numpy as np
import pytest

from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.sources import SourceSettings
from aptui.core.formats.rigs.files import read_rig
from aptui.core.geometry.calibration.views import Calibrator
from aptui.core.learning.learner import learn
from aptui.core.project.folder import Project
from aptui.core.tracking.offline import track
from aptui.sim.board import BOARD, BoardSimulation
from aptui.sim.simulation import Simulation
from aptui.sim.takes import simulate_takes
from tests.core.capture.stream_server import network_camera
from tests.core.geometry.boards.builders import located

OPTIONS = ("--board", "9x6", "--square", "30mm")
POSES, FRAMES_A_POSE = 10, 45


def photographed(folder, placement):
    """Photographs of the held board, numbered with gaps, and one of it on the table."""
    simulation = BoardSimulation(0, poses=POSES, placement=placement)
    for source, table in zip(simulation.sources, simulation.table_sources, strict=True):
        (folder / source.name).mkdir()
        for pose in range(POSES):
            cv2.imwrite(str(folder / source.name / f"cam1_{3 * pose}.jpg"), source.frame(FRAMES_A_POSE * pose).y)
        cv2.imwrite(str(folder / f"{source.name}.png"), table.frame(0).y)
    return folder, simulation.rig


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    return photographed(tmp_path_factory.mktemp("front"), "front")


def table_rig(run, folder):
    own, table = folder / "own.yml", folder / "table.toml"
    if not table.exists():
        assert run("calibrate", folder / "left", folder / "right", *OPTIONS, "-o", own, "--json").json["views"] == POSES
        assert (
            run("world", folder / "right.png", folder / "left.png", "--calibration", own, *OPTIONS, "-o", table).code
            == 0
        )
    return read_rig(table)


def test_moving_both_cameras_and_calibrating_again_changes_no_position_or_verdict(front, tmp_path, run):
    def through(folder, true_rig):
        rig = table_rig(run, folder)
        return lambda takes: [replace(take, positions=located(rig, true_rig, take.positions)) for take in takes]

    before, after = through(*front), through(*photographed(tmp_path, "side"))
    model = learn(before(simulate_takes("intersection")))
    tests = [take for part in ("legal", "unseen", "illegal") for take in simulate_takes("intersection", part, 8)]
    for old, new in zip(before(tests), after(tests), strict=True):
        assert np.abs(old.positions - new.positions).max() < 0.001
    verdicts = [[(r.verdict, r.route) for r in model.evaluate_all(seen(tests))] for seen in (before, after)]
    assert verdicts[0] == verdicts[1] and {verdict for verdict, _ in verdicts[0]} == {"known", "new", "invalid"}


def test_with_its_own_rig_and_no_boxes_tracking_is_within_3_mm(front, run):
    simulation = Simulation("intersection", 0, {"train": 2})
    (found,) = track(simulation.sources, None, table_rig(run, front[0])).tracks
    errors = np.linalg.norm(found.positions - simulation.truth.positions(found.times), axis=1)
    assert np.isfinite(errors).sum() > 100 and np.sqrt(np.nanmean(errors**2)) < 0.003


def test_videos_that_start_apart(tmp_path, run):
    simulation = BoardSimulation(1, poses=7, pause=0.1)
    for source, first in zip(simulation.sources, (0, 19), strict=True):
        with VideoRecorder(tmp_path / f"{source.name}.mp4", source.size, 15, preset="ultrafast") as recorder:
            for index in range(first, source.frame_count, 2):
                recorder.write(source.frame(index))
    result = run(
        "calibrate", tmp_path / "left.mp4", tmp_path / "right.mp4", *OPTIONS, "-o", tmp_path / "a.toml", "--json"
    ).json
    assert result["cameras"][1]["offset"] == pytest.approx(19 / 30, abs=0.004)
    assert result["baseline"] == pytest.approx(simulation.rig.baseline, rel=0.005)


def test_live_cameras(front, tmp_path, run):
    folder, true_rig = front
    with ExitStack() as stack:
        urls = []
        for side in ("left", "right"):
            images = [cv2.imread(str(folder / side / f"cam1_{3 * pose}.jpg")) for pose in range(POSES)]
            camera = stack.enter_context(network_camera(lambda n, images=images: images[n // 4 % POSES], 10))
            urls.append(f"{camera.url}/ts")
        result = run("calibrate", *urls, *OPTIONS, "--seconds", "5", "-o", tmp_path / "live.toml", "--json").json
    assert result["baseline"] == pytest.approx(true_rig.baseline, rel=0.01)


def test_a_project_with_a_missing_photograph(front, tmp_path, run):
    project = Project.create(tmp_path, sources=[SourceSettings(location=side) for side in ("left", "right")])
    for side in ("left", "right"):
        shutil.copytree(front[0] / side, tmp_path / side)
    (tmp_path / "right" / "cam1_6.jpg").unlink()
    outcome = run("calibrate", tmp_path, *OPTIONS)
    assert "coverage" in outcome.out and "Left out" not in outcome.err
    project.update(sources=[SourceSettings(location=str(front[0] / f"{side}.png")) for side in ("left", "right")])
    cameras = run("world", tmp_path, *OPTIONS, "--json").json["cameras"]
    assert cameras[1]["centre"] == pytest.approx(front[1].cameras[1].centre, abs=0.003)
    assert Project.open(tmp_path).rig.world == "board"


def test_advice_leads_to_enough_views():
    sources = BoardSimulation(0, poses=32).sources
    calibrator, advice = Calibrator(BOARD, sources), []
    for pose in range(32):
        advice.append(calibrator.advice)
        for number, source in enumerate(sources):
            assert calibrator.add(number, source.frame(FRAMES_A_POSE * pose)).shape == (54, 2)
    assert "does not see" in advice[0] and "Tilt" in advice[1]
    assert (calibrator.done, calibrator.advice) == (1, "That is enough.")


def test_mistakes_get_one_message_and_overwrite_nothing(front, tmp_path, run):
    folder, rig = front[0], tmp_path / "rig.toml"
    rig.write_text("precious")
    stills = folder / "left.png", folder / "right.png"
    for arguments, cause in [
        (("calibrate", *stills, *OPTIONS, "-o", rig), "Tilt the board"),
        (("calibrate", *stills, "--board", "10x7", "--square", "0.03", "-o", rig), "A 9x6 board is in view"),
        (("calibrate", *(folder / "left").iterdir(), *OPTIONS, "-o", rig), "pattern in quotes"),
        (("calibrate", *stills, *OPTIONS), "-o rig.toml"),
        (("calibrate", *stills, *OPTIONS, "-o", tmp_path / "rig.csv"), ".toml"),
        (("calibrate", *stills, *OPTIONS, "--size", "big", "-o", rig), "size"),
        (("calibrate", tmp_path / "none.mp4", *OPTIONS, "-o", rig), "none.mp4"),
        (("world", *stills, "--calibration", rig, *OPTIONS, "-o", rig), "also an input"),
        (("world", *stills, *OPTIONS, "-o", rig), "no rig"),
        (("world", *stills, "-o", rig), "Choose one way"),
        (("world", stills[0], "--ground", "1,2=3", "-o", rig), "U,V=X,Y"),
    ]:
        outcome = run(*arguments)
        assert (outcome.code, outcome.err.count("\n")) == (1, 1) and cause in outcome.err
    assert rig.read_text() == "precious"


def test_ground_points_from_the_command_line(front, tmp_path, run):
    ground = np.array([[-0.1, -0.1, 0], [0.1, -0.1, 0], [0.1, 0.1, 0], [-0.1, 0.1, 0]])
    pixels = front[1].cameras[0].project(ground)
    points = [f"--ground={u},{v}={100 * x},{100 * y}" for (u, v), (x, y, _) in zip(pixels, ground, strict=True)]
    assert run("world", front[0] / "left.png", *points, "--unit", "cm", "-o", tmp_path / "a.toml").code == 0
    rig = read_rig(tmp_path / "a.toml")
    assert (rig.unit, rig.world) == ("cm", "ground") and rig.cameras[0].project(100 * ground) == pytest.approx(
        pixels, abs=0.05
    )
