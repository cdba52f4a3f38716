import networkx as nx
import numpy as np
import pydot
import pytest

from aptui.core.learning.learner import learn
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from tests.core.drawing.test_graph import Reader


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    """A stem that forks, with one primitive named awkwardly."""
    rng, along = np.random.default_rng(0), np.linspace(0, 2, 60)
    forks = [np.column_stack([along, side * np.maximum(along - 1, 0)]) for side in (-1, 1) * 6]
    takes = [Take(str(n), along, fork + rng.normal(0, 0.004, fork.shape)) for n, fork in enumerate(forks)]
    path = tmp_path_factory.mktemp("graph") / "model.json"
    learn(takes).rename_primitive("P1", "[/] café").save(path)
    return path


@pytest.mark.parametrize(("options", "name"), [((), "[/] café"), (("--ascii",), "[/] cafe")])
def test_the_drawing_is_the_models_graph(run, model_file, options, name):
    outcome = run("graph", model_file, *options)
    drawing, legend, table = outcome.out.split("\n\n")
    assert Reader(drawing).edges() == sorted(Model.load(model_file).grammar.edges.items()) != []
    assert name in drawing and name in table and "crossing" in legend
    assert outcome.out.isascii() == bool(options)


def test_exports(run, model_file, tmp_path):
    model = Model.load(model_file)
    (graph,) = pydot.graph_from_dot_data(run("graph", model_file, "--format", "dot").out)
    assert len(graph.get_edges()) == len(model.grammar.edges)
    assert run("graph", model_file, "--format", "mermaid").out.startswith("flowchart")
    assert run("graph", model_file, "--states", "-o", tmp_path / "states.graphml").code == 0
    assert len(nx.read_graphml(tmp_path / "states.graphml")) == len(model.states)


def test_mistakes_get_a_remedy_and_overwrite_nothing(run, model_file):
    before = model_file.read_bytes()
    for options, remedy in ((["--states"], "--format"), (["--format", "dot", "-o", model_file], "another name")):
        outcome = run("graph", model_file, *options)
        assert outcome.code == 1 and remedy in outcome.err
    assert model_file.read_bytes() == before
