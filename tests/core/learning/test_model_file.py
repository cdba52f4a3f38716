import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.formats.takes import write_takes
from aptui.core.learning.learner import learn
from aptui.core.learning.model import Model
from aptui.sim.takes import simulate_takes
from tests.core.learning.drawn import BEND, backwards, draw, drawn, verdicts

FIXTURE = Path(__file__).parents[3] / "fixtures" / "model-format-1.json"


def test_a_model_of_format_1_still_opens_and_judges():
    model = Model.load(FIXTURE)
    assert len(model.grammar.primitives) == 3
    assert all(r.verdict == "known" and r.action == r.label for r in model.evaluate_all(simulate_takes("cup", "legal")))
    assert set(verdicts(model, simulate_takes("cup", "illegal"))) == {"invalid"}


def test_everything_survives_saving(tmp_path):
    takes = [*drawn(BEND, 12, label="=bénd"), backwards(draw(BEND, 20))]
    model = learn(takes, features=["velocity"]).rename_primitive("P1", 'a "name"').name_route(("P1",), "[/]")
    model.save(first := tmp_path / "first.json")
    loaded = Model.load(first)
    loaded.save(second := tmp_path / "second.json")
    assert first.read_bytes() == second.read_bytes()
    assert (loaded.evaluate_all(takes), loaded.outliers) == (model.evaluate_all(takes), model.outliers)


def test_two_processes_write_identical_files(tmp_path, run):
    write_takes(simulate_takes("intersection", count=48, misfits=0.05), takes := tmp_path / "takes.csv")
    run("learn", takes, "-o", here := tmp_path / "here.json")
    command = [sys.executable, "-m", "aptui", "learn", takes, "-o", there := tmp_path / "there.json"]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "PYTHONHASHSEED": "7"})
    assert here.read_bytes() == there.read_bytes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: "id,t,x,y\n", "not an aptui model"),
        (lambda text: "[1]", "not an aptui model"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2"),
        (lambda text: text.replace('"states": {', '"statues": {'), "lacks 'states'"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, change, words):
    (path := tmp_path / "model.json").write_text(change(FIXTURE.read_text()))
    with pytest.raises(AptuiError, match=words) as refusal:
        Model.load(path)
    assert str(path) in str(refusal.value)


@given(data=st.data())
def test_a_model_with_any_one_value_changed_is_refused_or_works(tmp_path_factory, data):
    stored = holder = json.loads(FIXTURE.read_text())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 3))):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([None, -1, 0, 10**6, 0.5, "x", [], {}, [[1]], float("nan")]))
    (path := tmp_path_factory.mktemp("changed") / "model.json").write_text(json.dumps(stored))
    try:
        result = Model.load(path).evaluate(simulate_takes("cup", "legal", 1)[0])
    except AptuiError:
        return
    json.dumps(result.to_json(), allow_nan=False)
