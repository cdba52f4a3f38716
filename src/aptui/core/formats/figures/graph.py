"""The grammar as a figure. Rows and their order are those of the drawing in the terminal; lengths are in inches."""

import textwrap
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.drawing.cells import width_of
from aptui.core.drawing.layers import Edge, Item, Layers, Link, arrange
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.figures.canvas import FAINT, INK, figure_file, primitive_colours
from aptui.core.formats.graphs import drawable
from aptui.core.learning.grammar import Grammar

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LARGEST_SIDE = 60.0
"""Beyond this a PNG takes gigabytes to draw, and nobody could take the figure in."""

_NAME_COLUMNS = 18
_CHARACTER, _LINE, _PORT = 0.066, 0.125, 0.17
_BOX_GAP, _RING_GAP, _PASS_GAP, _CHANNEL, _MARGIN = 0.2, 0.42, 0.14, 0.42, 0.35
_PAGE_WIDTH = 7.0
_SWEEPS = 12
_CURVE_POINTS = 31
_COUNT_SIZE = np.array([0.1, 0.05])  # Half the width and height of a count.


@dataclass
class _Box:
    """An item's place. A passing edge has no width."""

    lines: list[str]
    width: float
    height: float
    x: float = 0.0
    y: float = 0.0


def plot_grammar(grammar: Grammar, path: AnyPath) -> None:
    """Primitives and the counts of the moves between them. A start has an arrow from a dot, and an end two outlines."""
    parts = [min(((way, _placed(way, grammar)) for way in ways), key=_detours) for ways in arrange(grammar)]
    width, height = _pack([list(boxes.values()) for _, boxes in parts])
    if max(width, height) > LARGEST_SIDE:
        raise AptuiError(f"Cannot draw {path}: the graph is too large. Export it as GraphML or DOT with 'aptui graph'.")
    with figure_file(path, width, height) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        colours = primitive_colours(grammar)
        for layers, boxes in parts:
            ports = _ports(layers, boxes, grammar)
            for item, box in boxes.items():
                if item.primitive is not None:
                    _draw_box(axes, box, colours[item.primitive], item.primitive in grammar.ends)
                    if item.primitive in grammar.starts:
                        _draw_start(axes, ports[item, None, False], grammar.starts[item.primitive])
            _draw_edges(axes, _curves(layers, boxes, ports), grammar)


def _placed(layers: Layers, grammar: Grammar) -> dict[Item, _Box]:
    boxes = {item: _sized(item, grammar) for row in layers.rows for item in row}
    top = 0.0
    for row, links in zip(layers.rows, layers.channels, strict=True):
        height = max(boxes[item].height for item in row)
        for item in row:
            boxes[item].y, boxes[item].height = top + height / 2, height
        top += height + _CHANNEL + min(0.03 * len(links), 0.8)
    for sweep in range(_SWEEPS):
        for row in layers.rows[:: -1 if sweep % 2 else 1]:
            _line_up(row, boxes)
    return boxes


def _detours(part: tuple[Layers, dict[Item, _Box]]) -> float:
    layers, boxes = part
    return sum(abs(boxes[link.upper].x - boxes[link.lower].x) for links in layers.channels for link in links)


def _sized(item: Item, grammar: Grammar) -> _Box:
    if item.primitive is None:
        return _Box([], 0, 0)
    name = drawable(grammar.by_id[item.primitive].name)
    wrapped = textwrap.wrap(name, _NAME_COLUMNS, break_long_words=False, break_on_hyphens=False)
    lines = [drawable(item.primitive), *(wrapped if name != item.primitive else [])]
    text = _CHARACTER * max(sum(map(width_of, line)) for line in lines) + 0.2
    return _Box(lines, max(text, _PORT * (max(len(item.above), len(item.below)) + 2)), _LINE * len(lines) + 0.14)


def _line_up(row: list[Item], boxes: dict[Item, _Box]) -> None:
    """Move each item as near to its neighbours in other rows as the order of its own row allows."""
    from scipy.optimize import isotonic_regression

    def distance(left: Item, right: Item) -> float:
        both = left.primitive is not None and right.primitive is not None
        gap = _RING_GAP if right.ring[1] else _BOX_GAP if both else _PASS_GAP
        return (boxes[left].width + boxes[right].width) / 2 + gap

    packed = np.cumsum([0, *(distance(*pair) for pair in pairwise(row))])
    wishes = [np.mean([boxes[other].x for other in item.above + item.below] or [boxes[item].x]) for item in row]
    weights = [len(item.above + item.below) + 0.01 for item in row]
    for item, x in zip(row, isotonic_regression(wishes - packed, weights=weights).x + packed, strict=True):
        boxes[item].x = x


def _pack(parts: list[list[_Box]]) -> tuple[float, float]:
    """Move the connected parts onto shelves, and return the size of the whole."""
    x = y = width = height = 0.0
    for boxes in parts:
        left = min(box.x - box.width / 2 for box in boxes)
        across = max(box.x + box.width / 2 for box in boxes) - left + _MARGIN
        down = max(box.y + box.height / 2 for box in boxes) + 2 * _MARGIN
        if x and x + across > max(width, _PAGE_WIDTH):
            x, y = 0.0, height
        for box in boxes:
            box.x, box.y = box.x - left + x + _MARGIN / 2, box.y + y + _MARGIN
        x += across
        width, height = max(width, x), max(height, y + down)
    return width, height


_Ports = dict[tuple[Item, Link | None, bool], Floats]
"""Where a link meets an item, at the link's upper end (True) or its lower end. A start's arrow has the link None."""


def _ports(layers: Layers, boxes: dict[Item, _Box], grammar: Grammar) -> _Ports:
    """Spread each box's links along its top and bottom, in the order of their other ends."""
    sides: dict[tuple[Item, int], list[tuple[tuple[float, float], Link | None, bool]]] = {}
    for link in (link for links in layers.channels for link in links):
        for here, there, is_upper in ((link.upper, link.lower, True), (link.lower, link.upper, False)):
            x, other = boxes[here].x, boxes[there].x
            order = (-1.0 if other < x else 1.0, -other) if link.turns_back else (0.0, other)
            sides.setdefault((here, 1 if is_upper or link.turns_back else -1), []).append((order, link, is_upper))
    for item in boxes:
        if item.primitive in grammar.starts:
            sides.setdefault((item, -1), []).append(((-2.0, 0.0), None, False))
    ports: _Ports = {}
    for (item, side), ends in sides.items():
        box = boxes[item]
        for n, (_, end, is_upper) in enumerate(sorted(ends, key=lambda end: end[0]), 1):
            ports[item, end, is_upper] = np.array(
                [box.x + box.width * (n / (len(ends) + 1) - 0.5), box.y + side * box.height / 2]
            )
    return ports


def _curves(layers: Layers, boxes: dict[Item, _Box], ports: _Ports) -> dict[Edge, Floats]:
    """Each edge as the control points of cubic Bezier curves, from its source to its target."""
    pieces: dict[Edge, list[Floats]] = {}
    tops: dict[Edge, str | None] = {}
    for link in (link for links in layers.channels for link in links):
        start, end = ports[link.upper, link, True], ports[link.lower, link, False]
        across, down = np.abs(end - start)
        bend = np.array([0, min(0.3 + 0.08 * across, _CHANNEL) if link.turns_back else 0.6 * down])
        before = pieces.setdefault(link.edge, [])
        before += [before[-1], start, start] if before else [start]
        before += [start + bend, end + bend if link.turns_back else end - bend, end]
        tops.setdefault(link.edge, link.upper.primitive)
    for link in layers.sideways:
        left, right = boxes[link.upper], boxes[link.lower]
        ends = (left.x + left.width / 2, left.y), (right.x - right.width / 2, right.y)
        pieces[link.edge], tops[link.edge] = list(np.linspace(*ends, 4)), link.upper.primitive
    return {edge: np.array(points if tops[edge] == edge[0] else points[::-1]) for edge, points in pieces.items()}


def _draw_box(axes: "Axes", box: _Box, colour: str, is_end: bool) -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import FancyBboxPatch

    tint = tuple(0.84 + 0.16 * np.array(to_rgb(colour)))
    for inset in (0, 0.03)[: 1 + is_end]:
        corner = box.x - box.width / 2 + inset, box.y - box.height / 2 + inset
        size = box.width - 2 * inset, box.height - 2 * inset
        shape = f"round,pad=0,rounding_size={0.07 - inset}"
        axes.add_patch(FancyBboxPatch(corner, *size, boxstyle=shape, fc=tint, ec=colour, lw=0.9, zorder=3))
    for n, line in enumerate(box.lines):
        y = box.y + _LINE * (n - (len(box.lines) - 1) / 2)
        axes.text(
            box.x, y, line, ha="center", va="center_baseline", size=7.5, weight="normal" if n else "bold", zorder=4
        )


def _draw_start(axes: "Axes", port: Floats, count: int) -> None:
    x, y = dot = port - [0, 0.22]
    axes.plot(x, y, "o", color=INK, markersize=3.5)
    _draw_arrow(axes, np.linspace(dot, port, 4), 0.8, INK)
    axes.text(x + 0.05, y + 0.09, f"{count:,}", va="center", size=6)


def _draw_edges(axes: "Axes", curves: dict[Edge, Floats], grammar: Grammar) -> None:
    """A line's width shows its count, which is also written on it, clear of other lines and counts."""
    from scipy.spatial import KDTree

    if not curves:
        return
    heaviest = max(grammar.edges.values())
    points = [_along(curve) for curve in curves.values()]
    owners = np.repeat(np.arange(len(points)), [len(line) for line in points])
    everywhere = KDTree(np.concatenate(points) / _COUNT_SIZE)
    written = np.full((1, 2), np.inf)
    for n, (edge, curve) in enumerate(curves.items()):
        _draw_arrow(axes, curve, 0.5 + np.sqrt(grammar.edges[edge] / heaviest), FAINT)
        choices = points[n][-_CURVE_POINTS:]
        room = np.minimum(*(np.linalg.norm(choices - tip, axis=1) for tip in (curve[0], curve[-1])))
        covered = [len(set(owners[near])) for near in everywhere.query_ball_point(choices / _COUNT_SIZE, 1, p=np.inf)]
        apart = (np.abs(choices[:, None] - written) / _COUNT_SIZE).max(axis=2).min(axis=1)
        cost = np.array(covered) + 4 * (apart < 2) + 3 * (room < 0.16) + np.abs(np.linspace(-0.6, 0.4, len(choices)))
        x, y = place = choices[np.argmin(cost)]
        written = np.vstack([written, place])
        patch = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
        axes.text(x, y, f"{grammar.edges[edge]:,}", ha="center", va="center_baseline", size=6, bbox=patch)


def _along(curve: Floats) -> Floats:
    """Points along each of a curve's cubic pieces."""
    t = np.linspace(0, 1, _CURVE_POINTS)
    weights = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.concatenate([weights @ curve[start : start + 4] for start in range(0, len(curve) - 1, 3)])


def _draw_arrow(axes: "Axes", curve: Floats, width: float, colour: str) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    path = Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1))
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=7, lw=width, color=colour, zorder=1))
