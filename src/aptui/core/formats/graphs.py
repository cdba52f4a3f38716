"""The grammar and the state graph as DOT, Mermaid and GraphML."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, write_text
from aptui.core.learning.grammar import Grammar
from aptui.core.text import printable

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

SUFFIXES = {".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid", ".graphml": "graphml"}


@dataclass(frozen=True)
class Node:
    """`label` is drawn under the id. `starts` and `ends` count takes, and `data` is further attributes."""

    id: str
    label: str
    starts: int
    ends: int
    data: Mapping[str, str | int | float]


@dataclass(frozen=True)
class Graph:
    """Nodes, and how often takes went from one to another."""

    name: str
    nodes: Sequence[Node]
    edges: Mapping[tuple[str, str], int]


def grammar_graph(grammar: Grammar) -> Graph:
    """One node a primitive, labelled with its name."""
    nodes = [
        Node(p.id, p.name, grammar.starts.get(p.id, 0), grammar.ends.get(p.id, 0), {"count": p.count})
        for p in grammar.primitives
    ]
    return Graph("grammar", nodes, grammar.edges)


def state_graph(model: "Model") -> Graph:
    """One node a state (S0, S1 and so on), labelled with its primitive, with its centre and its count of stays."""
    states = model.states
    owners = {state: primitive.id for primitive in model.grammar.primitives for state in primitive.states}
    nodes = [
        Node(
            f"S{n}",
            owners.get(n, ""),
            int(states.starts[n]),
            int(states.ends[n]),
            {"stays": int(states.stays[n]), **dict(zip("xyz", centre, strict=False))},
        )
        for n, centre in enumerate(model.profile.centres.tolist())
    ]
    pairs = zip(states.edges.tolist(), states.edge_counts.tolist(), strict=True)
    return Graph("states", nodes, {(f"S{source}", f"S{target}"): count for (source, target), count in pairs})


def graph_text(graph: Graph, form: str) -> str:
    """A graph in the form "dot", "mermaid" or "graphml". Control characters in labels become spaces."""
    writers: dict[str, Callable[[Graph], list[str]]] = {"dot": _dot, "mermaid": _mermaid, "graphml": _graphml}
    if form not in writers:
        raise AptuiError(f"There is no graph format {form!r}. Choose one of {', '.join(writers)}.")
    return "".join(f"{line}\n" for line in writers[form](graph))


def write_graph(graph: Graph, path: AnyPath, form: str | None = None) -> None:
    """Write a graph, by default in the form that the path's suffix stands for."""
    form = form or SUFFIXES.get(Path(path).suffix.lower())
    if form is None:
        raise AptuiError(f"Cannot tell the format of {path}. End its name with one of {', '.join(SUFFIXES)}.")
    write_text(path, graph_text(graph, form))


def drawable(text: str) -> str:
    """A user's text on one line, without the characters that XML forbids."""
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable(text))


def _lines(node: Node) -> list[str]:
    return [drawable(text) for text in dict.fromkeys((node.id, node.label)) if text]


def _dot(graph: Graph) -> list[str]:
    """A legal start is bold and a legal end has two outlines, so that the nodes are the graph's own and no others."""

    def quoted(*lines: object) -> str:
        # Graphviz reads both backslash sequences and HTML entities in an ordinary string.
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
        return '"' + "\\n".join(drawable(str(line)).translate(escapes) for line in lines) + '"'

    lines = [f"digraph {graph.name} {{", '  node [shape=box, style=rounded, fontname="Helvetica"];']
    lines.append('  edge [fontname="Helvetica", fontsize=10];')
    for node in graph.nodes:
        attributes = [f"label={quoted(*_lines(node))}", f"starts={node.starts}", f"ends={node.ends}"]
        attributes += [f"{name}={quoted(value)}" for name, value in node.data.items()]
        attributes += ['style="rounded,bold,filled"', "fillcolor=gray92"] * bool(node.starts)
        attributes += ["peripheries=2"] * bool(node.ends)
        lines.append(f"  {quoted(node.id)} [{', '.join(attributes)}];")
    lines += [f"  {quoted(a)} -> {quoted(b)} [label={count}];" for (a, b), count in graph.edges.items()]
    return [*lines, "}"]


def _mermaid(graph: Graph) -> list[str]:
    """A legal start has a thick outline, and a legal end double sides."""

    def escaped(text: str) -> str:
        # Mermaid reads HTML, Markdown, maths and icons in a label, but none of them in numeric entities.
        return re.sub(r"[!-+./:-@\[-`{-~]|^[- ]|(?<= ) | $", lambda found: f"#{ord(found[0])};", text)

    keys = {node.id: node.id if re.fullmatch(r"[PS]\d+", node.id) else f"n{n}" for n, node in enumerate(graph.nodes)}
    lines = ["flowchart TD", "  classDef start stroke-width:3px"]
    for node in graph.nodes:
        text = "<br>".join(map(escaped, _lines(node))) or " "
        shape = f'[["{text}"]]' if node.ends else f'("{text}")'
        lines.append(f"  {keys[node.id]}{shape}{':::start' if node.starts else ''}")
    return lines + [f"  {keys[a]} -->|{count}| {keys[b]}" for (a, b), count in graph.edges.items()]


def _graphml(graph: Graph) -> list[str]:
    import networkx as nx

    whole: nx.DiGraph[str] = nx.DiGraph(name=graph.name)
    for node in graph.nodes:
        whole.add_node(drawable(node.id), label=drawable(node.label), starts=node.starts, ends=node.ends, **node.data)
    for (source, target), count in graph.edges.items():
        whole.add_edge(drawable(source), drawable(target), count=count)
    return ['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(whole, named_key_ids=True)]
