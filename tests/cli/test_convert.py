import cv2
import numpy as np
import pytest

from aptui.core.formats.takes import read_takes
from aptui.core.formats.tracks import read_tracks
from aptui.core.project.folder import Project
from tests.core.formats import samples
from tests.core.formats.samples import saved


def test_gaps_and_dropped_points_are_reported(run, tmp_path):
    source = saved(tmp_path, samples.DEEPLABCUT + "3,9,9,1,4,8,1\n")
    done = run("convert", source, "--point=hand", "--fps=10", "--min-confidence=0.5", "-o", tmp_path / "out.csv")
    assert "3 samples, with 1 gap, of up to 0.2 s" in done.out
    assert "dropped 1 of 4 samples" in done.err
    [take] = read_takes(tmp_path / "out.csv")
    assert (take.object, take.origin, take.unit, len(take)) == ("hand", "table.csv", "px", 3)


def test_takes_stay_whole_unless_split_or_joined(run, tmp_path):
    times = np.arange(240) / 30
    places = np.interp(times, [1, 2, 5, 6], [0, 1, 1, 2]) + np.random.default_rng(0).normal(0, 1e-4, 240)
    source = saved(tmp_path, "t,x,y\n" + "".join(f"{t},{x},0\n" for t, x in zip(times, places, strict=True)))

    def convert(path, name, *options):
        summary = run("convert", path, *options, "-o", tmp_path / name, "--json").json
        assert summary["samples"] == 240
        return summary["takes"]

    assert convert(source, "whole.csv") == 1
    assert convert(source, "rests.csv", "--split") == 2
    assert convert(source, "times.csv", "--split-at=1", "--split-at=4") == 3
    assert convert(tmp_path / "times.csv", "joined.csv", "--join", "--label=walk") == 1
    assert read_takes(tmp_path / "joined.csv")[0].label == "walk"


@pytest.mark.parametrize("options", [("-o", "out.trc"), ("--tracks", "-o", "out.csv")])
def test_tracks_can_be_written(run, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    assert run("convert", saved(tmp_path, samples.MOTIVE), "--point=all", *options, "--json").json["tracks"] == 2
    tracks = read_tracks(options[-1], point="all")
    assert {track.object: track.frames.tolist() for track in tracks} == {"hand": [0, 1, 2], "nose": [0, 2]}


def test_nothing_is_overwritten_by_a_mistake(run, tmp_path):
    source, other = saved(tmp_path, samples.TUM, "in/a.csv"), saved(tmp_path, "kept", "other.csv")
    for arguments in ((source, "-o", source), (source.parent, "-o", source), (tmp_path / "none.csv", "-o", other)):
        assert run("convert", *arguments).code == 1
    assert (source.read_text(), other.read_text()) == (samples.TUM, "kept")


def test_four_ground_points_turn_another_trackers_pixels_into_metres(run, tmp_path):
    cv2.imwrite(str(tmp_path / "street.png"), np.zeros((480, 640, 3), np.uint8))
    points = [f"--ground={point}" for point in ("80,400=0,0", "560,410=7,0", "430,150=7,20", "220,150=0,20")]
    assert run("world", tmp_path / "street.png", *points, "-o", tmp_path / "street.toml").code == 0
    source = saved(tmp_path, "t,x,y\n0,80,400\n1,430,150\n2,320,-400\n")
    options = ("--calibration", tmp_path / "street.toml", "-o")
    assert "1 sample above the horizon" in run("convert", source, *options, tmp_path / "metres.csv").err
    [take] = read_takes(tmp_path / "metres.csv")
    assert take.unit == "m" and np.abs(take.positions - [[0, 0], [7, 20]]).max() < 0.01
    assert "not in pixels" in run("convert", tmp_path / "metres.csv", *options, tmp_path / "twice.csv").err


def test_takes_can_be_added_to_a_project(run, tmp_path):
    project = Project.create(tmp_path / "project")
    assert run("convert", saved(tmp_path, samples.MOT), "--fps=10", "-o", project.folder).code == 0
    assert run("convert", project.folder, "-o", project.folder).code == 1
    assert run("inspect", project.folder, "--json").json["takes"] == 2


def test_numbered_objects_can_be_pooled(run, tmp_path):
    source = saved(tmp_path, "object,t,x,y\n1,0,0,0\n1,1,1,0\n2,0,0,1\n2,1,1,1\n")
    assert run("convert", source, "--columns", "id=object,object=", "-o", tmp_path / "out.csv").code == 0
    assert [(take.id, take.object) for take in read_takes(tmp_path / "out.csv")] == [("1", ""), ("2", "")]
