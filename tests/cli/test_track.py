import csv
import shutil

import cv2
import numpy as np
import pytest

from aptui.core.capture.sources import SourceSettings, open_source
from aptui.core.formats.rigs.files import write_rig
from aptui.core.formats.tracks import read_tracks
from aptui.core.project.folder import Project
from aptui.core.vision.object_files import read_object
from aptui.core.vision.objects import ColouredObject
from tests.core.tracking.synthetic import rms_mm, turned, wander
from tests.core.tracking.synthetic_video import RED, box_on, film, small_rig

RIG = small_rig()
DELAY = 0.21
BOXES = [box_on(RIG.cameras[0], wander), box_on(RIG.cameras[1], wander, DELAY)]
STEREO = ("one.mp4", "two.mp4", "--calibration", "rig.toml")
BALL, FIRST_BALL = f"--object=ball={BOXES[0]}/{BOXES[1]}", f"--object=ball={BOXES[0]}"


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """The second camera starts late and stops early."""
    folder = tmp_path_factory.mktemp("filmed")
    film(folder / "one.mp4", RIG.cameras[0], [(RED, wander)], 3)
    film(folder / "two.mp4", RIG.cameras[1], [(RED, wander)], 2.5, DELAY)
    film(folder / "bumped.mp4", turned(RIG.cameras[1], 3), [(RED, wander)], 2.5)
    film(folder / "bare.mp4", RIG.cameras[0], [], 0.5)
    write_rig(RIG, folder / "rig.toml")
    return folder


@pytest.fixture(autouse=True)
def folder(filmed, tmp_path, monkeypatch):
    shutil.copytree(filmed, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_videos_started_apart_give_a_track_and_their_offset(run, folder):
    summary = run("track", *STEREO, BALL, "-o", "tracks.csv", "--json").json
    (track,) = read_tracks("tracks.csv")
    assert rms_mm(track, wander) < 3
    assert (track.frames[0], track.frames[-1], track.unit) == (6, 81, "m")
    assert summary["objects"] == [{"name": "ball", "rows": 76, "filled": 0}]
    assert summary["cameras"][1]["clock"]["offset"] == pytest.approx(DELAY, abs=1e-3)
    assert summary["cameras"][1]["objects"]["ball"]["reprojection_px"] < 0.3
    header = next(csv.reader((folder / "tracks.csv").read_text().splitlines()))
    assert header[:7] == ["object", "frame", "t", "x", "y", "z", "status"]


def test_with_no_boxes_it_says_what_it_found_and_how_well(run):
    done = run("track", *STEREO, "-o", "tracks.csv", "--triangulation", "midpoint", "--offset", DELAY)
    assert "Found the object red" in done.err
    assert done.out.splitlines()[2].split()[:3] == ["two", "red", "100%"]
    assert "+210.0 ms" in done.out
    assert rms_mm(read_tracks("tracks.csv")[0], wander) < 3


def test_one_source_gives_pixels_before_the_sample_too(run):
    run("track", "one.mp4", "--object", f"my ball = {box_on(RIG.cameras[0], wander, 1)} @30", "-o", "tracks.csv")
    (track,) = read_tracks("tracks.csv")
    assert (track.object, len(track), track.unit) == ("my ball", 90, "px")
    assert np.abs(track.positions - RIG.cameras[0].project(wander(track.times))).max() < 0.6


def test_a_project_has_all_that_is_needed(run, folder, monkeypatch):
    sources = [SourceSettings(location=name) for name in STEREO[:2]]
    Project.create(folder, sources=sources, objects=[ColouredObject.from_boxes("ball", BOXES)])
    monkeypatch.chdir(folder.parent)
    assert run("track", folder).code == 0
    assert rms_mm(read_tracks(folder / "tracks.csv")[0], wander) < 3


def test_an_object_is_saved_with_its_choices_and_used_on_another_recording(run):
    choices = ("--colour-space=hsv", "--classifier=mahalanobis", "--motion=velocity", "--limit=area=50:", "--no-adapt")
    assert (
        run("track", "one.mp4", FIRST_BALL, *choices, "--filter=median", "--save-objects=kept", "-o", "a.csv").code == 0
    )
    thing = read_object("kept/ball.toml")
    (own,) = thing.appearances
    assert (own.space, own.classifier, own.adapt, own.limits[0].least) == ("hsv", "mahalanobis", False, 50)
    assert thing.motion == "velocity"
    assert run("track", "two.mp4", "--object=kept/ball.toml", "-o", "b.csv", "--json").json["objects"][0]["rows"] == 75


def test_the_overlay_video_marks_the_ball_in_each_camera_at_one_moment(run):
    run("track", *STEREO, BALL, "-o", "tracks.csv", "--overlay", "overlay.mp4")
    frames = list(open_source("overlay.mp4").frames())
    assert (len(frames), frames[0].size) == (90, (640, 240))
    for tile, camera in enumerate(RIG.cameras):
        x, y = np.rint(camera.project(wander(np.array([1.5])))[0]).astype(int) + np.array([320 * tile, 0])
        near = frames[45].to_bgr()[y - 4 : y + 5, x - 4 : x + 5]
        assert near[..., 1].max() > 150  # the yellow cross
        assert near[..., 0].mean() < 80  # on the red ball, not the table


def test_the_overlay_still_shows_the_whole_track(run):
    run("track", "one.mp4", FIRST_BALL, "-o", "tracks.csv", "--overlay", "overlay.png")
    image = cv2.imread("overlay.png").astype(int)
    x, y = np.rint(read_tracks("tracks.csv")[0].positions).astype(int).T
    assert np.mean(image[y, x, 1] - image[y, x, 0] > 50) > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("two.mp4", "one.mp4", *STEREO[2:]), "order one, two"),
        (("one.mp4", "bumped.mp4", *STEREO[2:]), "bumped or moved"),
        (("one.mp4", "two.mp4", BALL), "need a calibration"),
        ((*STEREO, FIRST_BALL), "one box for each source"),
        ((*STEREO, BALL, FIRST_BALL), "differ in their number"),
        ((*STEREO, BALL, "--offset=0.1", "--offset=0.2"), "offsets"),
        (("bare.mp4",), "no distinctly coloured thing"),
        (("missing.mp4",), "missing.mp4"),
        (("one.mp4", "--object=ball=1,2,3"), "NAME=X,Y,W,H"),
        (("one.mp4", "--object=ball=400,2,3,3"), "outside"),
        (("one.mp4", f"{FIRST_BALL}@900"), "no frame 900"),
        (("one.mp4", FIRST_BALL, "--limit=area=5000:"), "Nothing was seen"),
        (("one.mp4", "--limit=area"), "FEATURE=LEAST:MOST"),
        (("one.mp4", "--colour-space=cmyk"), "hsv"),
        (("one.mp4", "--overlay=overlay.gif"), ".png"),
        (("one.mp4", "--overlay=one.mp4"), "also an input"),
    ],
)
def test_a_mistake_gets_one_message_and_overwrites_nothing(run, folder, arguments, message):
    (folder / "tracks.csv").write_text("earlier work")
    done = run("track", *arguments, "-o", "tracks.csv")
    assert done.code == 1
    assert message in done.err.splitlines()[-1]
    assert (folder / "tracks.csv").read_text() == "earlier work"
