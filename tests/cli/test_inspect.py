from dataclasses import replace

import numpy as np
import pytest

from aptui.core.capture.sources import SourceSettings
from aptui.core.formats.rigs.files import write_rig
from aptui.core.learning.learner import learn
from aptui.core.project.folder import Project
from aptui.core.vision.object_files import write_object
from aptui.sim.takes import simulate_takes
from tests.core.capture.clips import write_clip
from tests.core.formats.samples import DEEPLABCUT
from tests.core.geometry.boards.builders import RIG


def test_a_video_with_a_gap_that_ends_early(tmp_path, run):
    path = write_clip(tmp_path / "a.mkv", np.delete(np.arange(240), [20, 21]) / 30)
    found = run("inspect", path, "--json").json
    assert (found["kind"], found["size"], found["frames"]) == ("video", "64x48", 238)
    assert found["longest_interval"] == pytest.approx(0.1, abs=2e-3) and len(found["problems"]) == 1
    path.write_bytes(path.read_bytes()[:-2000])
    outcome = run("inspect", path)
    assert "ends early" in outcome.out and not outcome.err


def test_a_rig_shows_its_unit_or_that_it_has_none_and_where_z_points(tmp_path, run):
    write_rig(RIG, tmp_path / "rig.json")
    for path in (tmp_path, tmp_path / "rig.json"):
        found = run("inspect", path, "--json").json
        assert (found["cameras"], found["baseline"], found["unit"]) == (2, pytest.approx(RIG.baseline), "m")
        assert not found["problems"]
    wild = replace(RIG.cameras[0], distortion=np.array([0, 0, 0, 0, -9.0]))
    rig = replace(RIG, cameras=(wild, RIG.cameras[1]), unit="").reframed(np.diag([1.0, -1, -1]), np.zeros(3))
    write_rig(rig, tmp_path / "odd.toml")
    text = run("inspect", tmp_path / "odd.toml").out
    assert all(words in text for words in ("unknown", "no unit", "Z probably points down", "camera left does not hold"))


def test_a_table(tmp_path, run):
    rows = [f"a,wave,{t},{'' if t == 3 else t},1" for t in (0, 1, 2, 3, 4, 5, 20)]
    (tmp_path / "a.csv").write_text("\n".join(["id,label,t,x,y", *rows, "b,,0,1,1"]))
    found = run("inspect", tmp_path / "a.csv", "--json").json
    assert (found["kind"], found["takes"], found["dimensions"], found["parts"][0]["label"]) == ("table", 2, 2, "wave")
    assert all(words in " ".join(found["problems"]) for words in ("missing value", "take b", "1 long gap"))


def test_a_project_and_its_model_with_every_fault_named(tmp_path, run):
    takes = simulate_takes("intersection", count=12)
    project = Project.create(tmp_path, sources=[SourceSettings(location=f"{side}.mp4") for side in ("left", "right")])
    project.takes.add(takes)
    project.takes.close()
    learn(takes).save(project.model_path)
    model = run("inspect", project.model_path, "--json").json
    assert (model["kind"], model["unit"], len(model["parts"])) == ("model", "m", model["primitives"])
    text = run("inspect", tmp_path).out
    assert "not calibrated" in text and "left.mp4" in text

    for side in ("left", "right"):
        write_clip(tmp_path / f"{side}.mp4", [0, 0.1], change=lambda image: image[:32])
    project.set_rig(replace(RIG, unit="mm"))
    project.model_path.write_text("{")
    found = run("inspect", tmp_path, "--json").json
    assert (found["kind"], found["takes"], found["cameras"]) == ("project", 12, 2)
    assert all(
        words in " ".join(found["problems"]) for words in ("64x32", "model.json", "mm in the rig; m in the takes")
    )


@pytest.mark.parametrize("name", ["a.mp4", "a.toml", "a.csv", "a.json", "folder"])
def test_what_is_missing_or_empty_is_an_error(tmp_path, run, name):
    for _ in range(2):
        outcome = run("inspect", tmp_path / name)
        assert outcome.code == 1 and name in outcome.err
        (tmp_path / name).touch() if "." in name else (tmp_path / name).mkdir(exist_ok=True)


def test_a_table_with_no_times_is_described_in_frames(tmp_path, run):
    (tmp_path / "reach.csv").write_text(DEEPLABCUT)
    found = run("inspect", tmp_path / "reach.csv", "--json").json
    assert (found["objects"], found["rate"], found["parts"][0]["median_frames"]) == (["hand", "nose"], None, 2)
    assert any("--fps" in problem for problem in found["problems"])


def test_an_object_file(tmp_path, run, pytestconfig):
    project = Project.open(pytestconfig.rootpath / "fixtures" / "project-format-1")
    write_object(project.settings.objects[0], tmp_path / "cap.toml")
    found = run("inspect", tmp_path / "cap.toml", "--json").json
    assert (found["kind"], found["problems"]) == ("object", [])
