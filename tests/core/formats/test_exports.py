import csv
import html
import re
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pydot
import pytest
from PIL import Image

from aptui.core.errors import AptuiError
from aptui.core.formats import results
from aptui.core.formats.figures import canvas
from aptui.core.formats.figures.graph import plot_grammar
from aptui.core.formats.figures.matrices import plot_confusion, plot_transitions
from aptui.core.formats.figures.still import Still
from aptui.core.formats.figures.takes import plot_takes
from aptui.core.formats.graphs import grammar_graph, graph_text, state_graph, write_graph
from aptui.core.geometry.rig import Camera
from aptui.core.learning.evaluation import Confusion
from aptui.core.learning.grammar import Grammar, Primitive
from aptui.core.learning.learner import learn
from tests.core.formats.samples import forks

NAMES = ("$x^2$ $", '"hi" it\'s', "<b>&amp;", "=1+1", "\\N a\\", "crème #35;")
EDGES = {("P0", "P1"): 3, ("P1", "P2"): 2, ("P2", "P1"): 1, ("P2", "P3"): 4, ("P0", "P3"): 5, ("P3", "P3"): 6}
GRAMMAR = Grammar(
    tuple(Primitive(f"P{n}", name, (n,), 1) for n, name in enumerate(NAMES)), EDGES, {"P0": 8, "P4": 1}, {"P3": 8}
)


@pytest.fixture(scope="module")
def model():
    return learn(forks(labels=("=left", "right")))


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def svg_texts(path):
    return {element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


def test_results_are_written_as_tables(tmp_path, model):
    good = forks(labels=("=left", "right"))[0]
    half, whole = judged = model.evaluate_all([good.select(slice(20)), good])
    results.write_verdicts(judged, tmp_path / "verdicts.csv")
    assert [
        (row["label"], row["verdict"], row["fault"], float(row["score"])) for row in rows(tmp_path / "verdicts.csv")
    ] == [
        ("'=left", "invalid", half.fault.kind, half.score),
        ("'=left", "known", "", whole.score),
    ]
    assert [rows(tmp_path / "verdicts.csv")[1][name] for name in ("start", "end")] == ["0.0", "2.0"]
    results.write_segments([whole], model.grammar, tmp_path / "segments.csv")
    assert [(row["primitive"], float(row["start"]), float(row["end"])) for row in rows(tmp_path / "segments.csv")] == [
        (segment.primitive, segment.start, segment.end) for segment in whole.segments
    ]
    results.write_state_paths([whole], tmp_path / "states.csv")
    assert [int(row["state"]) for row in rows(tmp_path / "states.csv")] == list(dict.fromkeys(whole.path))
    results.write_routes(model.routes, model.grammar, tmp_path / "routes.csv")
    assert {(row["action"], row["count"]) for row in rows(tmp_path / "routes.csv")} == {("'=left", "4"), ("right", "4")}


def test_pydot_reads_the_dot_file():
    [graph] = pydot.graph_from_dot_data(graph_text(grammar_graph(GRAMMAR), "dot"))
    edges = {(e.get_source().strip('"'), e.get_destination().strip('"')): int(e.get_label()) for e in graph.get_edges()}
    assert edges == EDGES
    labels = [graph.get_node(f'"P{n}"')[0].get_label()[len('"P0\\n') : -1] for n in range(len(NAMES))]
    assert tuple(html.unescape(re.sub(r"\\(.)", r"\1", label)) for label in labels) == NAMES


def test_networkx_reads_the_graphml_files(tmp_path, model):
    write_graph(grammar_graph(GRAMMAR), tmp_path / "grammar.graphml")
    graph = nx.read_graphml(tmp_path / "grammar.graphml")
    assert tuple(nx.get_node_attributes(graph, "label").values()) == NAMES
    assert nx.get_edge_attributes(graph, "count") == EDGES
    write_graph(state_graph(model), tmp_path / "states.graphml")
    states = nx.read_graphml(tmp_path / "states.graphml")
    assert sorted([int(a[1:]), int(b[1:])] for a, b in states.edges) == sorted(model.states.edges.tolist())
    assert states.nodes["S0"]["x"] == model.profile.centres[0, 0]


def test_mermaid_labels_hold_no_markup():
    text = graph_text(grammar_graph(GRAMMAR), "mermaid")
    labels = re.findall(r'"P\d<br>((?:[^\W_]| |#\d+;)*)"', text)
    assert tuple(re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels) == NAMES
    assert {(a, b): int(count) for a, count, b in re.findall(r"(P\d) -->\|(\d+)\| (P\d)", text)} == EDGES


def test_labels_stay_text_in_figures(tmp_path):
    plot_grammar(GRAMMAR, tmp_path / "graph.svg")
    assert {*NAMES, *map(str, EDGES.values())} <= svg_texts(tmp_path / "graph.svg")
    plot_confusion(Confusion(NAMES, NAMES, np.eye(len(NAMES), dtype=int) * 17), tmp_path / "confusion.svg")
    assert {*NAMES, "17"} <= svg_texts(tmp_path / "confusion.svg")
    plot_transitions(GRAMMAR, tmp_path / "matrix.svg")
    assert {f"{NAMES[0]}  P0", ".38", ".62"} <= svg_texts(tmp_path / "matrix.svg")


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".pdf", b"%PDF"), (".svg", b"<?xml")])
def test_a_figure_is_the_same_each_time(tmp_path, model, suffix, start):
    for name in "ab":
        plot_grammar(model.grammar, tmp_path / f"{name}{suffix}")
    assert (tmp_path / f"a{suffix}").read_bytes().startswith(start)
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_takes_lie_where_they_happened_in_an_upright_still(tmp_path, model):
    picture = np.full((300, 400, 3), 128, np.uint8)
    picture[:10] = 255, 0, 255
    plot_takes(model, forks(), tmp_path / "takes.png", still=Still("clip", picture))
    figure = np.asarray(Image.open(tmp_path / "takes.png").convert("RGB")).astype(int)
    top, left = np.argwhere((figure[..., 1] < 80) & (figure[..., 0] > 250) & (figure[..., 2] > 250)).T
    scale = np.ptp(left) / 400

    def is_drawn(x, y):
        row, column = round(top.min() + y * scale), round(left.min() + x * scale)
        return np.ptp(figure[row - 8 : row + 8, column - 8 : column + 8], axis=2).max() > 80

    assert [is_drawn(200, 60), is_drawn(110, 150), is_drawn(200, 240)] == [True, True, False]


def test_a_still_projects_through_its_camera():
    camera = Camera("", np.array([[100.0, 0, 50], [0, 100, 50], [0, 0, 1]]), np.zeros(5))
    still = Still("clip", np.zeros((100, 100, 3), np.uint8), camera, "m")
    np.testing.assert_allclose(still.pixels(np.array([[0.2, 0.4, 2], [0, 0, -1]])), [[60, 70], [np.nan, np.nan]])
    with pytest.raises(AptuiError, match="takes are in mm"):
        still.check(3, "mm")
    with pytest.raises(AptuiError, match="--calibration"):
        Still("clip", still.picture).check(3, "m")


def test_a_missing_matplotlib_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(canvas, "find_spec", lambda name: None)
    with pytest.raises(AptuiError, match=r"without matplotlib.*'figures'"):
        plot_grammar(GRAMMAR, tmp_path / "graph.png")
