"""`learn`, `evaluate` and `routes`."""

import csv

import pytest

from aptui.core.formats.takes import write_takes
from aptui.core.formats.tracks import write_tracks
from aptui.core.project.folder import Project
from aptui.sim.activity import simulate_activity
from aptui.sim.takes import simulate_takes
from tests.core.learning.drawn import BEND, backwards, draw, drawn

STRAIGHT = [(0, 0), (2, 0)]


@pytest.fixture
def takes(tmp_path):
    legal = drawn(BEND, 12, label="bend") + drawn(STRAIGHT, 8, first=20, label="straight")
    write_takes([backwards(draw(BEND, name="wrong-way")), *legal], path := tmp_path / "takes.csv")
    return path


@pytest.fixture
def model(run, takes):
    path = takes.with_name("model.json")
    assert run("learn", takes, "-o", path).code == 0
    return path


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_learn_lists_what_it_set_aside_and_keeps_it_if_asked(run, takes, model):
    text = run("learn", takes, "-o", model).out
    assert "3 primitives and 2 routes" in text
    assert "wrong-way" in text
    assert "against the direction" in text
    report = run("learn", takes, "-o", model, "--keep", "wrong-way", "--json").json
    assert (report["takes"], report["primitives"], report["outliers"]) == (21, 4, [])


def test_evaluate_gives_verdicts_and_a_confusion_table(run, takes, model):
    text = run("evaluate", model, takes).out
    assert "21 takes: 20 known, 0 new, 1 invalid." in text
    assert "Named 20 of 20" in text
    wrong, legal, *_ = run("evaluate", model, takes, "--json").json["results"]
    assert (wrong["verdict"], wrong["fault"]["kind"]) == ("invalid", "direction")
    assert legal["route"] == " ".join(segment["primitive"] for segment in legal["segments"])
    assert "0 known" in run("evaluate", model, takes, "--tolerance", 0.01).out
    for way in ([], ["--continuous"]):
        assert "Give a positive number" in run("evaluate", model, takes, *way, "--tolerance", 0).err


def test_one_take_and_unlearned_labels_get_a_hint(run, takes, tmp_path):
    write_takes([draw(BEND, label="bend")], one := tmp_path / "one.csv")
    assert "aptui record" in run("learn", one, "-o", model := tmp_path / "one.json").err
    assert "cannot give: straight" in run("evaluate", model, takes).err


def test_evaluate_writes_tables(run, takes, model, tmp_path):
    verdicts, segments, states = (tmp_path / f"{name}.csv" for name in ("verdicts", "segments", "states"))
    assert run("evaluate", model, takes, "-o", verdicts, "--segments", segments, "--states", states).code == 0
    assert [len(rows(verdicts)), len(rows(segments))] == [21, 42]
    assert len({row["id"] for row in rows(states)}) == 21


def test_evaluate_finds_the_actions_in_an_uncut_track(run, tmp_path):
    activity = simulate_activity("intersection", seconds=20, misfits=0)
    write_takes(simulate_takes("intersection"), takes := tmp_path / "takes.csv")
    write_tracks(activity.tracks, tracks := tmp_path / "tracks.csv")
    run("learn", takes, "-o", model := tmp_path / "model.json")
    episodes = run("evaluate", model, tracks, "--continuous", "--json").json["results"]
    assert [episode["action"] for episode in episodes] == [move.label for move in activity.truth.moves]
    assert f"{len(episodes)} known" in run("evaluate", model, tracks, "--continuous").out


def test_names_given_to_routes_and_primitives_outlast_learning(run, takes, model, tmp_path):
    assert run("routes", model, "--name", "1=turn [left]", "--rename", "P1=approach").code == 0
    run("learn", takes, "-o", model)
    report = run("routes", model, takes, "--json", "-o", table := tmp_path / "routes.csv").json
    assert [(route["action"], route["count"]) for route in report["routes"]] == [("turn [left]", 12), ("straight", 8)]
    assert (report["primitives"]["P1"], report["invalid"], len(rows(table))) == ("approach", 1, 2)
    assert run("evaluate", model, takes, "--json").json["results"][1]["action"] == "turn [left]"
    run("learn", takes, "-o", model, "--fresh")
    assert "approach" not in run("routes", model).out


def test_a_newer_model_is_not_replaced_unless_asked_but_a_damaged_one_is(run, takes, model):
    model.write_text(newer := model.read_text().replace('"format": 1', '"format": 2'))
    assert "--fresh" in run("learn", takes, "-o", model).err
    assert model.read_text() == newer
    assert run("learn", takes, "-o", model, "--fresh").code == 0
    model.write_text(model.read_text()[:500])
    assert "could not be read" in run("learn", takes, "-o", model).err
    assert run("routes", model).code == 0


def test_a_project_supplies_the_takes_the_settings_and_the_model(run, tmp_path):
    project = Project.create(tmp_path / "project")
    project.update(learner={"space": "shape"})
    project.takes.add(drawn(BEND))
    assert run("learn", tmp_path / "project").code == 0
    assert '"space": "shape"' in project.model_path.read_text()
    assert "4 known" in run("evaluate", tmp_path / "project").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("learn TAKES", "-o MODEL.json"),
        ("learn TAKES -o TAKES", "also an input"),
        ("learn TAKES -o MODEL --set k", "NAME=NUMBER"),
        ("learn TAKES -o MODEL --keep nobody", "nobody"),
        ("learn TAKES SOLID -o MODEL", "3D"),
        ("evaluate MODEL", "Name the takes"),
        ("evaluate TAKES TAKES", "not an aptui model"),
        ("evaluate MODEL SOLID", "solid.csv"),
        ("evaluate MODEL TAKES -o MODEL", "also an input"),
        ("routes MODEL --name 9=x", "from 1 to 2"),
        ("routes MODEL --name 1=x --rename P9=y", "no primitive 'P9'"),
    ],
)
def test_a_mistake_gets_one_message_and_overwrites_nothing(run, takes, model, arguments, words):
    write_takes([draw([(0, 0, 0), (1, 1, 1)], name="solid")], solid := takes.with_name("solid.csv"))
    before = takes.read_bytes(), model.read_bytes()
    paths = {"TAKES": takes, "MODEL": model, "SOLID": solid}
    outcome = run(*(paths.get(word, word) for word in arguments.split()))
    assert (outcome.code, outcome.out, outcome.err.count("Error")) == (1, "", 1)
    assert words in outcome.err
    assert (takes.read_bytes(), model.read_bytes()) == before
