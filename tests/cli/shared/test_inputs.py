import pytest

from aptui.cli.shared.inputs import takes_from
from aptui.core.project.folder import Project
from aptui.sim.takes import simulate_takes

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
