"""The first half of a layered drawing: which row each primitive is in, and in what order.

After Sugiyama, Tagawa and Toda (1981), except that a short cycle is laid along one row, where it reads as a ring.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import networkx as nx
import numpy as np

from aptui.core.learning.grammar import Grammar

Edge = tuple[str, str]

LONGEST_RING = 5
"""More primitives than this in a row would not fit 80 columns."""
SWEEPS = 6
ATTEMPTS = 8
DETOUR_COST = 0.75
"""In crossings, for each box's width that an edge runs sideways: a long way round is no easier to follow."""
MOST_SIFTED = 80
"""Trying every place for every item is cubic, and only shows in drawings small enough to take in at once."""


@dataclass(eq=False)
class Item:
    """A primitive, or with `primitive` None the place where a long edge passes through a row."""

    primitive: str | None
    row: int
    ring: tuple[int, int] = (0, 0)
    """The number of its ring, and its place in it. A primitive on no ring has a number of its own."""
    place: int = 0
    offset: float = 0.0
    """Roughly how many boxes it lies to the right of its row's middle."""
    above: list["Item"] = field(default_factory=list)
    below: list["Item"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Link:
    """The part of an edge in the channel under `upper`. It turns back if `lower` is in the same row."""

    edge: Edge
    upper: Item
    lower: Item

    @property
    def turns_back(self) -> bool:
        return self.upper.row == self.lower.row


@dataclass(frozen=True)
class Layers:
    """Rows of items, the links under each row, and the edges that run straight to the next box on the right."""

    rows: list[list[Item]]
    channels: list[list[Link]]
    sideways: list[Link]


def arrange(grammar: Grammar) -> list[list[Layers]]:
    """For each connected part of a grammar, one or more good ways to arrange it."""
    rank = {name: index for index, name in enumerate(grammar.by_id)}
    whole: nx.DiGraph[str] = nx.DiGraph()
    whole.add_nodes_from(rank)
    whole.add_edges_from(grammar.edges)
    parts = []
    for names in nx.weakly_connected_components(whole):
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(sorted(names, key=rank.__getitem__))
        graph.add_edges_from(sorted(whole.edges(list(graph)), key=lambda edge: (-grammar.edges[edge], rank[edge[1]])))
        parts.append(list(_arrangements(graph, list(_groups(graph, grammar, rank)))))
    return parts


def _arrangements(graph: "nx.DiGraph[str]", groups: list[list[str]]) -> Iterator[Layers]:
    """Untangling finds only a local best, so a small graph is tried again from shuffled rows."""
    for attempt in range(ATTEMPTS):
        layers = _linked(graph, _items(graph, groups))
        size = sum(map(len, layers.rows))
        for row in layers.rows if attempt else ():
            random.Random(attempt).shuffle(row)
        _untangle(layers, sift=size <= MOST_SIFTED)
        yield layers
        if (attempt + 2) * size > 2 * MOST_SIFTED or graph.number_of_edges() < len(graph):
            return


def _groups(graph: "nx.DiGraph[str]", grammar: Grammar, rank: dict[str, int]) -> Iterator[list[str]]:
    """Rings and single primitives, in an order that most edges follow."""
    cycles = nx.condensation(graph)
    members = {index: cycles.nodes[index]["members"] for index in cycles}
    for index in nx.lexicographical_topological_sort(cycles, key=lambda i: min(map(rank.__getitem__, members[i]))):
        inside = members[index]
        entries = [name for name in inside if name in grammar.starts or set(graph.pred[name]) - inside]
        first = min(entries or inside, key=lambda name: (-grammar.starts.get(name, 0), rank[name]))
        cycle = nx.subgraph_view(graph, filter_node=inside.__contains__)
        if len(inside) <= LONGEST_RING:
            yield list(nx.dfs_preorder_nodes(cycle, first))
        else:
            yield from ([name] for name in nx.bfs_tree(cycle, first))


def _items(graph: "nx.DiGraph[str]", groups: list[list[str]]) -> dict[str, Item]:
    items: dict[str, Item] = {}
    for number, group in enumerate(groups):
        earlier = [items[other].row for name in group for other in nx.all_neighbors(graph, name) if other in items]
        row = max(earlier, default=-1) + 1
        items |= {name: Item(name, row, (number, place)) for place, name in enumerate(group)}
    for name, item in items.items():
        if not graph.pred[name] and graph.succ[name]:
            item.row = min(items[other].row for other in graph.succ[name]) - 1
    return items


def _linked(graph: "nx.DiGraph[str]", items: dict[str, Item]) -> Layers:
    depth = max(item.row for item in items.values()) + 1
    layers = Layers([[] for _ in range(depth)], [[] for _ in range(depth)], [])
    for item in items.values():
        layers.rows[item.row].append(item)
    for edge in graph.edges:
        upper, lower = sorted((items[name] for name in edge), key=lambda item: item.row)
        if upper.row == lower.row:
            is_next = lower.ring == (upper.ring[0], upper.ring[1] + 1)
            (layers.sideways if is_next else layers.channels[upper.row]).append(Link(edge, upper, lower))
            continue
        passes = [Item(None, row) for row in range(upper.row + 1, lower.row)]
        for item in passes:
            layers.rows[item.row].append(item)
        for one, other in pairwise([upper, *passes, lower]):
            layers.channels[one.row].append(Link(edge, one, other))
            one.below.append(other)
            other.above.append(one)
    return layers


def _settle(row: list[Item], order: Sequence[Item]) -> None:
    """Put a row in this order, except that each ring stays in its own order with no other box inside it."""
    boxes = [item for item in order if item.primitive is not None]
    first = {item.ring[0]: place for place, item in reversed(list(enumerate(boxes)))}
    in_rings = iter(sorted(boxes, key=lambda item: (first[item.ring[0]], item.ring[1])))
    row[:] = [item if item.primitive is None else next(in_rings) for item in order]
    left = -len(boxes) / 2
    for place, item in enumerate(row):
        width = item.primitive is not None
        item.place, item.offset = place, left + width / 2
        left += width


def _tangle(layers: Layers, index: int) -> float:
    """Crossings and detours in one row and the channel under it.

    Links are chords of the channel's rim, and cross if their ends interleave.
    """
    links = layers.channels[index]
    rim = sum(map(len, layers.rows[index : index + 2]))
    ends = [(link.upper.place, link.lower.place if link.turns_back else rim - link.lower.place) for link in links]
    low, high = np.sort(np.reshape(ends, (-1, 2))).T
    chords = np.count_nonzero((low[:, None] < low) & (low < high[:, None]) & (high[:, None] < high))
    passed = sum(link.lower.place - link.upper.place - 1 for link in layers.sideways if link.upper.row == index)
    detours = sum(abs(link.upper.offset - link.lower.offset) for link in links)
    return int(chords) + passed + DETOUR_COST * detours


def _untangle(layers: Layers, sift: bool) -> None:
    rows = layers.rows
    for row in rows:
        _settle(row, row)
    tried = []
    for sweep in range(SWEEPS):
        downwards = sweep % 2 == 0
        for row in rows if downwards else rows[::-1]:
            _sort_by_neighbours(row, downwards)
        if sift and sweep == 1:
            for index in [*range(len(rows)), *reversed(range(len(rows)))]:
                _sift(layers, index)
        tried.append((sum(_tangle(layers, index) for index in range(len(rows))), [list(row) for row in rows]))
    for row, order in zip(rows, min(tried, key=lambda attempt: attempt[0])[1], strict=True):
        _settle(row, order)


def _sort_by_neighbours(row: list[Item], downwards: bool) -> None:
    """Items with no neighbour on the side looked at keep their places."""
    sides = ((item, item.above if downwards else item.below) for item in row)
    centres = {item: fmean([other.place for other in others]) for item, others in sides if others}
    moving = iter(sorted(centres, key=centres.__getitem__))
    _settle(row, [next(moving) if item in centres else item for item in row])


def _sift(layers: Layers, index: int) -> None:
    """Move each item of a row to the place with the fewest crossings."""
    row = layers.rows[index]

    def cost(order: list[Item]) -> float:
        _settle(row, order)
        return _tangle(layers, index) + (_tangle(layers, index - 1) if index else 0)

    for item in list(row):
        others = [other for other in row if other is not item]
        orders = [list(row), *([*others[:place], item, *others[place:]] for place in range(len(row)))]
        _settle(row, min(orders, key=cost))
