import shutil

import pytest

from aptui.core.capture.sources import SourceSettings
from aptui.core.errors import AptuiError
from aptui.core.project import Project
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
        ("label = ", "not valid TOML"),
        ("[recorder]\npause = -1", "recorder.pause"),
        ("[recorder]\npuase = 1", "no such setting"),
    ],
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
