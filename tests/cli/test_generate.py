import pytest

from aptui.core.formats.takes import read_takes
from tests.core.learning.simulated import model_of


@pytest.fixture
def model(tmp_path):
    model_of("pick-and-place").save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_what_it_writes_the_model_accepts(run, model, tmp_path):
    output = tmp_path / "pours.csv"
    assert run("generate", model, "--action", "pour-and-place-near", "--variations", 3, "-o", output).code == 0
    assert {"tilt", "sd_z"} <= set(read_takes(output)[0].extras)
    results = run("evaluate", model, output, "--json").json["results"]
    assert [(r["verdict"], r["action"]) for r in results] == [("known", "pour-and-place-near")] * 3


def test_it_plans_to_a_goal_and_obeys_weights(run, model):
    (quick,) = run("generate", model, "--to", "0.23,0.13,0", "--json").json["motions"]
    assert quick["action"] == "place-far"
    assert quick["positions"][-1] == pytest.approx([0.23, 0.13, 0])
    passing = quick["route"].split()[1]
    (detour,) = run("generate", model, "--to", "0.23,0.13,0", "--weight", f"{passing}=inf", "--json").json["motions"]
    assert max(detour["extras"]["tilt"]) > 50


def test_without_a_file_it_prints_the_samples(run, model):
    outcome = run("generate", model, "--route", "P1", "--rate", 10, "--seconds", 1)
    header, *rows = outcome.out.splitlines()
    assert header.split()[:5] == ["id", "t", "x", "y", "z"]
    assert len(rows) == 11
    assert "only part of a take" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weight", "P1"], "has no number"),
        (["--reference", "cup"], "not a point"),
        (["--action", "place-far", "--by", "time"], "Leave out --action"),
        (["--to", "9,9,9"], "would reject"),
    ],
)
def test_a_mistake_writes_nothing(run, model, tmp_path, arguments, message):
    outcome = run("generate", model, *arguments, "-o", tmp_path / "out.csv")
    assert outcome.code == 1
    assert message in outcome.err
    assert not (tmp_path / "out.csv").exists()


def test_it_never_overwrites_the_model(run, model):
    assert "also an input" in run("generate", model, "-o", model).err


def test_a_route_may_be_given_by_its_number(run, model):
    (motion,) = run("generate", model, "--route", 2, "--json").json["motions"]
    assert motion["route"].split() == list(model_of("pick-and-place").routes[1].route)
