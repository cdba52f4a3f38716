import pytest

from aptui.cli.shared.inputs import takes_from
from aptui.core.capture.sources import SourceSettings
from aptui.core.formats.rigs.files import write_rig
from aptui.core.formats.takes import write_takes
from aptui.core.project.folder import Project
from aptui.sim.takes import simulate_takes
from tests.core.geometry.boards.builders import RIG

TWO_OBJECTS = "id,label,t,x,y,object\n1,,0,0,0,cup\n1,,1,1,0,cup\n1,,0,0,1,lid\n1,,1,1,1,lid\n"


def test_ids_change_only_when_two_inputs_share_one(tmp_path):
    paths = [tmp_path / "monday.csv", tmp_path / "tuesday.csv"]
    for path in paths:
        path.write_text(TWO_OBJECTS)
    assert [take.id for take in takes_from(paths[:1])] == ["1", "1"]
    assert {take.id for take in takes_from(paths)} == {"monday:1", "tuesday:1"}


@pytest.mark.parametrize("name", ["takes.sqlite", "aptui.toml"])
def test_no_output_replaces_the_takes_or_settings_of_a_project(run, tmp_path, name):
    with Project.create(tmp_path).writing() as project:
        project.takes.add(simulate_takes("chessboard", count=3))
    before = (tmp_path / name).read_bytes()
    outcome = run("learn", tmp_path, "-o", tmp_path / name)
    assert outcome.code and "part of a project" in outcome.err
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["p/rig.toml", "p/models/model.json", "p/videos/old.mp4", "p/shots/1.png", "left.mp4"])
def test_no_output_replaces_the_rig_model_or_recordings_of_a_project(run, tmp_path, name):
    sources = [SourceSettings(location=location) for location in ("../left.mp4", "shots")]
    project = Project.create(tmp_path / "p", sources=sources)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("precious")
    outcome = run("record", project.folder, "-o", tmp_path / name)
    assert "part of a project" in outcome.err and (tmp_path / name).read_text() == "precious"


def test_files_in_the_wrong_place_are_named_and_left_alone(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("monday.csv", "tuesday.csv"):
        write_takes(simulate_takes("chessboard", count=3), name)
    assert "End its name with .json" in run("learn", "-o", "monday.csv", "tuesday.csv").err
    assert run("learn", "monday.csv", "-o", "model.json").code == 0
    assert "model.json is a model" in run("learn", "model.json", "-o", "other.json").err
    assert "name of a file" in run("convert", "monday.csv", "-o", "-").err
    assert len(list(tmp_path.iterdir())) == 3


def test_a_mistyped_command_gets_a_suggestion(run):
    outcome = run("lern", "takes.csv")
    assert outcome.code == 2 and "'learn'?" in outcome.err


@pytest.mark.parametrize("command", ["track", "record", "convert", "evaluate", "routes", "generate"])
def test_a_table_is_never_written_over_a_video(run, tmp_path, command):
    (tmp_path / "left.mp4").write_text("precious")
    outcome = run(command, "-o", tmp_path / "left.mp4", tmp_path / "right.mp4")
    assert "End its name with .csv" in outcome.err and (tmp_path / "left.mp4").read_text() == "precious"


def test_a_project_keeps_its_earlier_rig_when_the_file_is_named(run, tmp_path):
    project = Project.create(tmp_path)
    project.set_rig(RIG)
    marks = [f"--point={point}" for point in ("0,0,1", "0.3,0,1", "0,0.3,1")]
    write_rig(RIG, tmp_path / "new.toml")
    assert run("world", "--calibration", tmp_path / "new.toml", *marks, "-o", project.rig_path).code == 0
    assert len(list((tmp_path / "rigs").iterdir())) == 1
