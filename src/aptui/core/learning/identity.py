"""Keeping ids and the user's names when a model is learned again."""

import logging
from dataclasses import replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.learning.grammar import Grammar, Route, route_text
from aptui.core.learning.model import Model

log = logging.getLogger(__name__)

_SAME_PLACE = 2.0
"""Scales. States of two models that are closer than this, in position and heading, are the same."""
_SAME_PRIMITIVE = 0.25
"""The least overlap of two primitives, so that the longer part of one that was cut keeps its id."""


def inherit_names(model: Model, previous: Model) -> Model:
    """The model with the ids of the matching primitives of `previous`, and the user's names for them and for routes.

    New primitives get ids that `previous` did not use. A model of something else is left as it is.
    """
    from scipy.optimize import linear_sum_assignment

    if any(getattr(model, key) != getattr(previous, key) for key in ("space", "dimensions", "unit", "relative_to")):
        return _warn_of_lost(model, previous, {})
    own, old = model.grammar.primitives, previous.grammar.primitives
    overlap = _shares(model, previous) * _shares(previous, model).T
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    matches = {own[i].id: old[j] for i, j in pairs if overlap[i, j] >= _SAME_PRIMITIVE}
    if not matches:
        return _warn_of_lost(model, previous, {})
    highest = max(int(each.id[1:]) if each.id[1:].isdecimal() else 0 for each in old)
    fresh = (f"P{number}" for number in range(highest + 1, highest + 1 + len(own)))
    ids = {each.id: matches[each.id].id if each.id in matches else next(fresh) for each in own}
    names = {match.id: match.name for match in matches.values() if match.id in previous.renamed}
    model = _with_ids(model, ids, names)
    heirs = _route_heirs(model, previous)
    for route, name in heirs.items():
        model = model.name_route(route, name)
    return _warn_of_lost(model, previous, names)


def _with_ids(model: Model, ids: dict[str, str], names: dict[str, str]) -> Model:
    grammar = model.grammar
    primitives = [replace(p, id=ids[p.id], name=names.get(ids[p.id], p.name)) for p in grammar.primitives]
    grammar = Grammar(
        tuple(sorted(primitives, key=lambda primitive: (len(primitive.id), primitive.id))),
        {(ids[source], ids[target]): count for (source, target), count in grammar.edges.items()},
        {ids[each]: count for each, count in grammar.starts.items()},
        {ids[each]: count for each, count in grammar.ends.items()},
    )
    routes = tuple(replace(each, route=tuple(ids[step] for step in each.route)) for each in model.routes)
    outliers = model.outliers
    for before in model.grammar.primitives if outliers else ():
        after = grammar.by_id[ids[before.id]]
        old_words, new_words = f" {before.id} ({before.name})", f" {after.id} ({after.name})"
        outliers = tuple(replace(each, reason=each.reason.replace(old_words, new_words)) for each in outliers)
    return replace(model, grammar=grammar, routes=routes, outliers=outliers, renamed=tuple(sorted(names)))


def _route_heirs(model: Model, previous: Model) -> dict[Route, str]:
    """For each route that the user named, the route that now runs through the same places."""
    if not previous.route_names:
        return {}
    near = _gaps(model, previous) < _SAME_PLACE

    def overlap(route: Route, old: Route) -> float:
        block = near[np.ix_(_states_of(model, route), _states_of(previous, old))]
        return float(block.any(axis=0).mean() * block.any(axis=1).mean())

    heirs = {}
    for old, name in previous.route_names.items():
        best, _, route = max((overlap(each.route, old), each.route == old, each.route) for each in model.routes)
        if best > 1 - _SAME_PRIMITIVE:
            heirs[route] = name
    return heirs


def _states_of(model: Model, route: Route) -> list[int]:
    return [state for step in route for state in model.grammar.by_id[step].states]


def _shares(model: Model, other: Model) -> Floats:
    """For each primitive of `model`, the share of its states that lie on each primitive of `other`."""
    gaps = _gaps(model, other)
    found = gaps.min(axis=1) < _SAME_PLACE
    counts = np.zeros((len(model.grammar.primitives), len(other.grammar.primitives)))
    np.add.at(counts, (model.membership.primitive[found], other.membership.primitive[gaps.argmin(axis=1)[found]]), 1)
    return counts / np.bincount(model.membership.primitive)[:, None]


def _gaps(model: Model, other: Model) -> Floats:
    """The distance of each state from each of the other model's, in position and in heading."""
    from scipy.spatial.distance import cdist

    scale = max(model.encoding.scale, other.encoding.scale)
    own, others = (np.hstack([each.profile.centres / scale, _SAME_PLACE * _headings(each)]) for each in (model, other))
    return cdist(own, others)


def _headings(model: Model) -> Floats:
    """Unit vectors along the edges. They are taken from the centres, since states need not know their direction."""
    centres, edges = model.profile.centres, model.states.edges
    moves = (centres[edges[:, 1]] - centres[edges[:, 0]]) * model.states.edge_counts[:, None]
    headings = np.zeros_like(centres)
    for side in edges.T:
        np.add.at(headings, side, moves)
    lengths = np.linalg.norm(headings, axis=1, keepdims=True)
    return headings / np.where(lengths > 0, lengths, 1)


def _warn_of_lost(model: Model, previous: Model, kept: dict[str, str]) -> Model:
    lost = [f"{previous.grammar.by_id[each].name} ({each})" for each in previous.renamed if each not in kept]
    lost += [
        f"{name} ({route_text(route)})"
        for route, name in previous.route_names.items()
        if name not in model.route_names.values()
    ]
    if lost:
        log.warning("Nothing in the new model matches what you had named %s.", ", ".join(lost))
    return model
