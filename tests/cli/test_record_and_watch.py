import json
import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from aptui.core.formats.takes import read_takes
from aptui.core.formats.tracks import write_tracks
from aptui.core.learning.learner import learn
from aptui.core.project.folder import Project
from aptui.sim.export import write_project
from aptui.sim.takes import simulate_takes
from tests.core.live.scenes import small_simulation
from tests.core.recording.tracks import Script


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed") / "project"
    write_project(small_simulation(2), folder)
    learn(simulate_takes("intersection", seed=1)).save(Project.open(folder).model_path)
    return folder


@pytest.fixture
def project(filmed, tmp_path):
    return shutil.copytree(filmed, tmp_path / "project")


@pytest.fixture
def shuttle(tmp_path):
    script = Script().rest()
    for _ in range(4):
        script.move((0.3, 0, 0)).rest().move((0, 0, 0)).rest()
    write_tracks([script.track()], tmp_path / "tracks.csv")
    return tmp_path / "tracks.csv"


def events(outcome):
    assert outcome.code == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_return_trips_go_to_a_file_of_their_own(run, shuttle, tmp_path):
    outcome = run("record", shuttle, "--label", "push", "-o", tmp_path / "takes.csv")
    assert "return trip" in outcome.err
    assert [take.label for take in read_takes(tmp_path / "takes.csv")] == ["push"] * 4
    assert len(read_takes(tmp_path / "takes-set-aside.csv")) == 4
    assert run("record", shuttle, "--keep-returns", "-o", tmp_path / "all.csv", "--json").json["takes"] == 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--zone", "1,2"], "not a zone"),
        (["--start", "z"], "z > 0.05"),
        (["--pause", "-1"], "pause"),
        (["--force", "3"], "START:END"),
    ],
)
def test_a_wrong_option_is_explained_and_nothing_is_written(run, shuttle, tmp_path, options, cause):
    outcome = run("record", shuttle, *options, "-o", tmp_path / "takes.csv")
    assert (outcome.code, cause in outcome.err, (tmp_path / "takes.csv").exists()) == (1, True, False)


def test_the_tracks_are_never_overwritten(run, shuttle):
    before = shuttle.read_bytes()
    assert run("record", shuttle, "-o", shuttle).code == 1
    assert shuttle.read_bytes() == before


def test_a_project_is_recorded_once_and_its_takes_sorted_out(run, project):
    assert [run("record", project).code, run("record", project).code] == [0, 0]
    run("takes", project, "2", "--use", "test", "--label", "left")
    listed = run("takes", project, "--json").json["takes"]
    assert [(take["id"], take["use"], take["label"]) for take in listed] == [("1", "train", ""), ("2", "test", "left")]
    assert [result["id"] for result in run("evaluate", project, project, "--json").json["results"]] == ["2"]
    assert run("takes", project, "2", "--undo", "--json").json["takes"][0]["label"] == ""
    assert "no take 9" in run("takes", project, "9", "--use", "train").err


def test_watch_streams_beliefs_and_verdicts_and_stores_only_when_asked(run, project):
    lines = events(run("watch", project))
    assert [line["event"] for line in lines if line["event"] != "sample"] == ["start", "take"] * 2
    assert [line["verdict"] for line in lines if line["event"] == "take"] == ["known"] * 2
    assert any(line.get("primitive") and line["next"] and line["probability"] for line in lines)
    assert not Project.open(project).takes.entries()
    run("watch", project, "--record", "--label", "drive")
    assert [take.label for take in Project.open(project).takes.takes()] == ["drive"] * 2


def test_watch_finds_the_object_in_bare_sources_and_makes_a_project(run, project, tmp_path):
    videos = sorted((project / "videos").iterdir())
    events(run("watch", *videos, "--calibration", project / "rig.toml", "--into", tmp_path / "new"))
    assert len(Project.open(tmp_path / "new").takes.takes()) == 2


def test_watch_gives_a_timeline(run, project):
    episodes = [line for line in events(run("watch", project, "--continuous")) if line["event"] == "episode"]
    assert [line["action"] for line in episodes] == [move.label for move in small_simulation(2).truth.moves]


def test_watch_follows_the_simulator_for_a_while(run, project):
    assert any(line["event"] == "sample" for line in events(run("watch", "--simulate", "intersection", "--seconds", 4)))


def test_a_replay_that_is_recorded_again_adds_no_takes_and_keeps_their_labels(run, project):
    run("watch", project, "--record", "--label", "pour")
    again = run("watch", project, "--record", "--label", "place")
    assert "keeps its label 'pour'" in again.err
    assert "now has 2 takes" in again.err
    assert run("record", project).code == 0
    assert [take.label for take in Project.open(project).takes.takes()] == ["pour"] * 2


def test_watch_takes_the_recorders_options(run, project):
    lines = events(run("watch", project, "--zone", "5,5,0.1"))
    assert {line["aside"] for line in lines if line["event"] == "take"} == {"it begins outside the start zone"}
    assert not Project.open(project).settings.recorder.zones


@pytest.mark.parametrize(("axes", "unit", "cause"), [(2, "m", "is 2D"), (3, "mm", "is in mm")])
def test_watch_refuses_a_model_that_cannot_judge_its_cameras(run, tmp_path, axes, unit, cause):
    takes = simulate_takes("pick-and-place", count=3)
    learn([replace(take, positions=take.positions[:, :axes], unit=unit) for take in takes]).save(tmp_path / "m.json")
    outcome = run("watch", "--simulate", "pick-and-place", "--model", tmp_path / "m.json", "--seconds", 5)
    assert (outcome.code, outcome.out) == (1, "") and cause in outcome.err


def test_cutting_again_replaces_a_projects_takes_and_can_be_undone(run, shuttle, tmp_path):
    folder = Project.create(tmp_path / "project").folder

    def stored():
        with closing(Project.open(folder).takes) as store:
            return [entry.take.label for entry in store.entries()]

    assert run("record", shuttle, "--label", "push", "-o", folder).code == 0
    assert "already had 8 takes" in run("record", shuttle, "-o", folder).err
    assert "Replaced 8 takes" in run("record", shuttle, "--pause", 5, "-o", folder).err
    assert stored() == ["push"]
    assert run("takes", folder, "--undo").code == 0
    assert stored() == ["push"] * 8


def test_a_folder_is_read_without_the_takes_that_were_set_aside(run, shuttle, tmp_path):
    (tmp_path / "takes").mkdir()
    assert run("record", shuttle, "-o", tmp_path / "takes" / "monday.csv").code == 0
    assert len(read_takes(tmp_path / "takes")) == 4


def test_evaluate_suggests_a_timeline_for_an_uncut_track(run, shuttle, tmp_path):
    run("record", shuttle, "-o", tmp_path / "takes.csv")
    run("learn", tmp_path / "takes.csv", "-o", tmp_path / "model.json")
    assert "--continuous" in run("evaluate", tmp_path / "model.json", shuttle).err
    assert "--continuous" not in run("evaluate", tmp_path / "model.json", tmp_path / "takes-set-aside.csv").err
