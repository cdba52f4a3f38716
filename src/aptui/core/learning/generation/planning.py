"""The best legal route between two places."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.learning.grammar import Route
from aptui.core.learning.model import Model
from aptui.core.sequences import step_lengths

Criterion = Literal["time", "length", "likelihood", "weights"]
Place = str | ArrayLike | None
"""A primitive's id or name, a point, or None for anywhere."""

_START, _END = "<start>", "<end>"  # Stand before a route's first primitive, and after its last.


@dataclass(frozen=True)
class Plan:
    """A route, its expected `seconds` and `length`, and the `probability` that a take goes that way from its start."""

    route: Route
    seconds: float
    length: float
    probability: float


def plan(
    model: Model,
    origin: Place = None,
    destination: Place = None,
    *,
    by: Criterion = "time",
    weights: Mapping[str, float] | None = None,
    reference: ArrayLike | None = None,
) -> Plan:
    """The route of least cost, which need never have been shown. Give it to `generate` for the motion.

    A point stands for the legal start or end nearest to it, and None for any. `weights`, by id or name, multiply the
    cost of a primitive, and infinity forbids it; with `by="weights"` they are the whole cost. They default to 1.
    `reference` is where the other object of a relative model stands.
    """
    import networkx as nx

    if by not in get_args(Criterion):
        raise AptuiError(f"Cannot plan by {by!r}. Choose one of {', '.join(get_args(Criterion))}.")
    factors = {model.grammar.find(name).id: weight for name, weight in (weights or {}).items()}
    if not all(weight >= 0 for weight in factors.values()):
        raise AptuiError("A weight is negative or not a number. Give 0 or more, or inf to forbid a primitive.")
    shift = reference_point(model, reference)
    if model.space != "world" and not (origin is None or isinstance(origin, str)):
        shift, origin = as_point(model, origin), None
    firsts, lasts = _primitives_at(model, origin, shift, "start"), _primitives_at(model, destination, shift, "end")
    steps = _steps(model, firsts, lasts, any_start=origin is None, whole=not isinstance(destination, str))

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from([_START, _END])
    for (before, after), (seconds, length, chance) in steps.items():
        costs = {"time": seconds, "length": length, "likelihood": -np.log(chance), "weights": float(after != _END)}
        if (factor := factors.get(after, 1.0)) < np.inf:
            graph.add_edge(before, after, weight=costs[by] * factor)
    try:
        way = nx.dijkstra_path(graph, _START, _END)
    except nx.NetworkXNoPath as error:
        raise AptuiError(
            f"No legal route leads from {' or '.join(firsts)} to {' or '.join(lasts)}. "
            "Choose other places, or forbid fewer primitives; `aptui graph` shows what may follow what."
        ) from error
    taken = np.array([steps[step] for step in pairwise(way)])
    return Plan(tuple(way[1:-1]), float(taken[:, 0].sum()), float(taken[:, 1].sum()), float(taken[:, 2].prod()))


def as_point(model: Model, point: ArrayLike) -> Floats:
    """A position from the user, checked against the model."""
    values = np.asarray(point, dtype=float)
    if values.shape != (model.dimensions,) or not np.isfinite(values).all():
        raise AptuiError(
            f"{values.tolist()} is no point for a {model.dimensions}D model. Give {model.dimensions} numbers."
        )
    return values


def reference_point(model: Model, reference: ArrayLike | None) -> Floats:
    """Where the origin of a relative model's frame lies."""
    if reference is None:
        return np.zeros(model.dimensions)
    if not model.relative_to:
        raise AptuiError(
            "The model is relative to no other object. Leave out the reference, or use --relative-to to learn."
        )
    return as_point(model, reference)


def _primitives_at(model: Model, place: Place, shift: Floats, side: Literal["start", "end"]) -> list[str]:
    grammar, states, profile = model.grammar, model.states, model.profile
    if place is None:
        return list(grammar.starts if side == "start" else grammar.ends)
    if isinstance(place, str):
        return [grammar.find(place).id]
    if model.space == "shape":
        raise AptuiError("A model in shape space has no places to plan between. Give an action, a route or primitives.")
    legal, points = (states.starts, profile.start_points) if side == "start" else (states.ends, profile.end_points)
    distances = np.where(legal > 0, np.linalg.norm(points - (as_point(model, place) - shift), axis=1), np.inf)
    near = distances <= distances.min() + model.encoding.scale / 2
    return [grammar.primitives[index].id for index in np.unique(model.membership.primitive[near])]


def _steps(
    model: Model, firsts: list[str], lasts: list[str], any_start: bool, whole: bool
) -> dict[tuple[str, str], tuple[float, float, float]]:
    """The seconds, length and probability of going on from one primitive through the next."""
    grammar, profile = model.grammar, model.profile
    runs = {primitive.id: list(primitive.states) for primitive in grammar.primitives}
    leaving = {name: grammar.ends.get(name, 0) for name in runs}
    for (before, _), count in grammar.edges.items():
        leaving[before] += count

    def through(name: str, entry: Floats, chance: float) -> tuple[float, float, float]:
        length = step_lengths(np.vstack([entry, profile.centres[runs[name]]])).sum()
        return float(profile.durations[runs[name]].sum()), float(length), chance

    steps = {}
    for name in firsts:
        chance = grammar.starts[name] / sum(grammar.starts.values()) if any_start else 1.0
        steps[_START, name] = through(name, profile.start_points[runs[name][0]], chance)
    for (before, after), count in grammar.edges.items():
        steps[before, after] = through(after, profile.centres[runs[before][-1]], count / leaving[before])
    for name in lasts:
        rest = np.linalg.norm(profile.end_points[runs[name][-1]] - profile.centres[runs[name][-1]])
        steps[name, _END] = 0.0, float(rest), grammar.ends[name] / leaving[name] if whole else 1.0
    return steps
