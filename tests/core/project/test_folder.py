import shutil
from pathlib import Path

import pytest

from aptui.core.capture.sources import SourceSettings
from aptui.core.errors import AptuiError
from aptui.core.project.folder import Project
from aptui.core.recording.settings import RecorderSettings, Zone
from aptui.sim.export import write_project
from tests.core.live.scenes import SMALL, small_simulation


def test_settings_come_back_and_a_persons_comments_stay(tmp_path):
    recorder = RecorderSettings(start="z > 0.1", zones=(Zone.parse("1,2,0.5"),))
    objects = small_simulation().objects
    project = Project.create(tmp_path, objects=objects, sources=[SourceSettings(location="0")], recorder=recorder)
    project.settings_path.write_text("# my bench\n" + project.settings_path.read_text())
    project.update(label='pour "x"')
    project.update(keep_video=True)
    settings = Project.open(tmp_path).settings
    assert (settings.label, settings.keep_video, settings.recorder) == ('pour "x"', True, recorder)
    assert list(settings.objects) == objects
    assert project.settings_path.read_text().startswith("# my bench\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "format 2"),
        ("format = 'one'", "format = 1"),
        ("[[sources]]\nlocation = 'a.mp4'\n" * 33, "at most 32"),
        ("".join(f"[[objects]]\nname = '{n}'\nappearances = [{{}}]\n" for n in range(65)), "at most 64"),
        ("label = ", "not valid TOML"),
        ("[recorder]\npause = -1", "recorder.pause"),
        ("[recorder]\npuase = 1", "no such setting"),
    ],
    ids=lambda value: value[:20],
)
def test_wrong_settings_are_named_and_left_alone(tmp_path, text, cause):
    (tmp_path / "aptui.toml").write_text(text)
    with pytest.raises(AptuiError, match=cause):
        Project.open(tmp_path).update(label="x")
    assert (tmp_path / "aptui.toml").read_text() == text


def test_a_project_can_be_moved(tmp_path):
    write_project(small_simulation(1), tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert [source.size for source in Project.open(tmp_path / "there").open_sources()] == [SMALL, SMALL]


def test_an_earlier_rig_is_kept_and_a_project_is_never_created_over_another(tmp_path):
    project = Project.create(tmp_path)
    project.set_rig(small_simulation().rig)
    first = project.rig_path.read_text()
    project.set_rig(small_simulation(placement="side").rig)
    assert [path.read_text() for path in (tmp_path / "rigs").iterdir()] == [first]
    with pytest.raises(AptuiError, match="already holds"):
        Project.create(tmp_path)


def test_a_stored_project_of_format_1_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[3] / "fixtures" / "project-format-1", tmp_path / "project")
    with Project.open(folder).writing() as project:
        assert (project.settings.label, project.settings.recorder.shortest) == ("pour", 0.3)
        assert [source.name for source in project.sources] == [camera.name for camera in project.rig.cameras]
        assert project.settings.objects[0].appearance(1).colours
        assert (project.rig.unit, project.rig.baseline) == ("m", pytest.approx(0.46087, abs=1e-5))
        assert project.takes.undo() == "delete 1 take"
        assert [(entry.take.id, entry.take.label, entry.use) for entry in project.takes.entries()] == [
            ("1", "east-2", "train"),
            ("2", "west-1", "test"),
            ("3", "south-1", "aside"),
            ("4", "west-2", "train"),
            ("5", "west-3", "aside"),  # it was in progress
        ]
        assert project.takes.takes()[0].positions[-1].tolist() == [0.03978, -0.18922, 0.00029]
