"""The sketch of any legal route, from the states that it passes and the time that takes spent in them."""

from itertools import pairwise

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.alignment import runs
from aptui.core.learning.generation.sketches import Sketch
from aptui.core.learning.grammar import Route, route_text
from aptui.core.learning.model import Model

NEIGHBOURS = 7  # States whose median duration is the pace at the middle one.
DWELLING = 3  # Takes that spend this many times longer in a state than their pace explains have stopped there.
# How far extra columns have changed at each control point of a stop. The mean between the ends is 1.
_SWELL = np.array([0, 1.25, 1.25, 1.25, 1.25, 0])


def sketch_route(model: Model, route: Route) -> Sketch:
    """A point for each state, and several at each place where takes dwell."""
    from scipy.ndimage import median_filter

    profile, path, size = model.profile, likeliest_states(model, route), model.dimensions
    rows = np.column_stack([profile.centres, profile.spreads.reshape(-1, size**2), *profile.extras.values()])[path]
    seconds = np.maximum(profile.durations[path], 1e-9)
    pace, entered = median_filter(seconds, NEIGHBOURS, mode="mirror"), np.append(0, seconds.cumsum())
    dwelling = seconds > DWELLING * pace
    dwelling[[0, -1]] = False

    blocks = []
    for start, stop in runs(dwelling.astype(np.int64)):
        if not dwelling[start]:
            blocks.append(np.column_stack([entered[start:stop] + seconds[start:stop] / 2, rows[start:stop]]))
            continue
        # Takes stop on either side of the border between two states, but each stops only once.
        held = np.tile(np.average(rows[start:stop], axis=0, weights=seconds[start:stop]), (len(_SWELL), 1))
        extras, around = held[:, size + size**2 :], np.linspace(rows[start - 1], rows[stop], len(_SWELL))
        extras += (_SWELL[:, None] - 1) * (extras - around[:, size + size**2 :])
        travel = pace[start:stop].sum() / 2
        blocks.append(np.column_stack([np.linspace(entered[start] + travel, entered[stop] - travel, len(held)), held]))
    points = np.vstack(blocks)

    first, last = points[0].copy(), points[-1].copy()
    first[: 1 + size], last[: 1 + size] = (
        (0, *profile.start_points[path[0]]),
        (entered[-1], *profile.end_points[path[-1]]),
    )
    inner = points[int(_doubles_back(first, points, size)) : len(points) - _doubles_back(last, points[::-1], size)]
    times, positions, spreads, columns = np.split(
        np.vstack([first, inner, last]), np.cumsum([1, size, size**2]), axis=1
    )
    return Sketch(
        times[:, 0], positions, spreads.reshape(-1, size, size), dict(zip(profile.extras, columns.T, strict=True))
    )


def likeliest_states(model: Model, route: Route) -> Ints:
    """The states along a route, each once a visit. With no legal start or end, the outer primitive is whole."""
    import networkx as nx

    states, members = model.states, [model.grammar.by_id[step].states for step in route]
    leaving = np.bincount(states.edges[:, 0], states.edge_counts, len(states)) + states.ends
    counts = dict(zip(map(tuple, states.edges.tolist()), states.edge_counts.tolist(), strict=True))
    graph: nx.DiGraph[tuple[int, int]] = nx.DiGraph()
    begin, finish = (-1, -1), (len(route), -1)
    for step, (here, following) in enumerate(pairwise([*members, ()])):
        for source in here:
            for target in states.successors[source]:
                onwards = len(model.membership.entries(np.array([source, target]))) - 1
                if target in (following if onwards else here):
                    chance = max(counts[source, target], 1) / max(leaving[source], 1)
                    graph.add_edge((step, source), (step + onwards, target), weight=-np.log(chance))
    for state in [state for state in members[0] if states.starts[state]] or members[0][:1]:
        graph.add_edge(begin, (0, state), weight=np.log(states.starts.sum() / max(states.starts[state], 1)))
    for state in [state for state in members[-1] if states.ends[state]] or members[-1][-1:]:
        graph.add_edge(
            (len(route) - 1, state), finish, weight=np.log(max(leaving[state], 1) / max(states.ends[state], 1))
        )
    try:
        return np.array([state for _, state in nx.dijkstra_path(graph, begin, finish)[1:-1]])
    except nx.NetworkXNoPath as error:
        raise AptuiError(f"No states lead through {route_text(route)}. Choose another route.") from error


def _doubles_back(end: Floats, points: Floats, size: int) -> bool:
    """Whether the outermost state's centre lies beyond the point at which takes begin or end in it."""
    if len(points) < 2:
        return True
    place = slice(1, 1 + size)
    return bool((points[0, place] - end[place]) @ (points[1, place] - points[0, place]) <= 0)
