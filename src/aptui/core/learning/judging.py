"""Judging one take against a model, and saying what it did wrong."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.learning.alignment import NOVEL, STRETCH, Alignment, align, align_both_ways, align_freely, runs
from aptui.core.learning.encoding import Observations
from aptui.core.learning.evaluation import Evaluation, Fault, FaultKind, Segment, Verdict
from aptui.core.learning.grammar import Route, route_text
from aptui.core.motion import Take

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

UNJUDGED_SCORE = 1e6
"""The score of a take that cannot be compared with the model at all."""
_SLACK = 1
"""States. A take that misses a start or an end by no more than this has not gone wrong there."""

_Finding = tuple[FaultKind, int, int, str]
"""A fault's kind, its first and last observation, and the words for it."""


def judge(model: Model, take: Take, seen: Observations, action: str | None, tolerance: float = 1.0) -> Evaluation:
    """The evaluation of a prepared take from its observations."""
    aligned = align_both_ways(model.states, model.encoding, seen.values, model.partial)
    return judge_alignment(model, take, seen, aligned, action, tolerance)


def judge_alignment(
    model: Model, take: Take, seen: Observations, aligned: Alignment, action: str | None, tolerance: float = 1.0
) -> Evaluation:
    """Like `judge`, for a take that has been aligned already."""
    path, limit = aligned.path, model.limit(tolerance)
    entries = model.membership.entries(path)
    if model.partial:
        entries = _without_grazes(entries, len(path))
    route = tuple(model.grammar.primitives[index].id for index in model.membership.primitive[path[entries]].tolist())
    spans = pairwise([float(seen.times[0]), *seen.boundaries[entries[1:]].tolist(), float(seen.times[-1])])
    segments = tuple(Segment(primitive, *span) for primitive, span in zip(route, spans, strict=True))
    score = score_of(model, aligned, tolerance)
    action = model.route_names.get(route, action)
    fault = None
    fits: tuple[Route, ...] = ()
    if score > 1:
        kind, first, last, reason = _explain(model, seen, aligned, limit**2)
        place = tuple((seen.values[first, : model.dimensions] * model.encoding.scale).tolist())
        fault = Fault(kind, float(seen.times[first]), float(seen.times[last]), place)
    elif fits := model.routes_fitting(route):
        reason = "follows a learned route" if route in fits else f"follows part of {_listed(fits)}"
    else:
        reason = "joins learned primitives in a legal order that was never shown"
    verdict: Verdict = "invalid" if fault else "known" if fits else "new"
    return Evaluation(
        take.id, verdict, action, route, score, segments, reason, fault, fits, take.label, path, seen.times
    )


def score_of(model: Model, aligned: Alignment, tolerance: float) -> float:
    """Above 1, a take is invalid: it strays too far, or is too short to reach a legal end."""
    unfinished = not (model.partial or model.states.ends[aligned.path[-1]])
    return aligned.misfit / model.limit(tolerance) + unfinished


def unjudged(take: Take, reason: str) -> Evaluation:
    """The evaluation of a take that is too short or too long to align."""
    start, end = (float(take.times[index]) if len(take) else 0.0 for index in (0, -1))
    fault = Fault("length", start, end, ())
    return Evaluation(take.id, "invalid", None, (), UNJUDGED_SCORE, (), reason, fault, label=take.label)


def _without_grazes(entries: Ints, length: int) -> Ints:
    """A fragment that begins or ends at a junction touches one of its branches, too briefly to tell which."""
    if len(entries) > 1 and entries[1] <= STRETCH:
        entries = entries[1:]
    return entries[:-1] if len(entries) > 1 and length - entries[-1] <= STRETCH else entries


def _listed(routes: tuple[Route, ...]) -> str:
    return f"the route {route_text(routes[0])}" if len(routes) == 1 else f"{len(routes)} learned routes"


def _explain(model: Model, seen: Observations, aligned: Alignment, limit: float) -> _Finding:
    """The first rule that the cheapest repair of the take has to break."""
    if aligned.against**2 > limit >= aligned.stretches.max():
        path = align(model.states, model.encoding.backwards(seen.values), model.partial).path
        return "direction", 0, len(seen) - 1, f"moves against the direction of {_name(model, path[-1])} from the start"
    distances = model.states.distances(seen.values)
    repair = align_freely(distances, model.states.edges, novel=limit, jump=limit / 2)
    matched = np.flatnonzero(repair != NOVEL)
    findings = [_off_the_path(model, seen, repair, start, stop, limit) for start, stop in runs(repair == NOVEL)
                if repair[start] == NOVEL]  # fmt: skip
    for before, after in pairwise(matched.tolist()):
        source, target = int(repair[before]), int(repair[after])
        if after == before + 1 and source != target and target not in model.states.successors[source]:
            words = f"goes from {_name(model, source)} into {_name(model, target)} {_when(seen, after)}"
            findings.append(("turn", before, after, f"{words}, which no training take does"))
    last = len(seen) - 1
    if (
        not model.partial
        and repair[0] != NOVEL
        and not _near(model.states.starts, model.states.predecessors, repair[0])
    ):
        findings.append(("start", 0, 0, f"starts in {_name(model, repair[0])}, where no training take starts"))
    if not model.partial and repair[-1] != NOVEL and not _near(model.states.ends, model.states.successors, repair[-1]):
        findings.append(("end", last, last, f"stops short in {_name(model, repair[-1])}, where no training take ends"))
    if findings:
        return min(findings, key=lambda finding: (finding[1], -finding[2]))
    worst = int(aligned.stretches.argmax())
    words = f"strays too far from {_name(model, aligned.path[worst])} {_when(seen, worst)}"
    return "path", worst, min(worst + STRETCH - 1, last), words


def _off_the_path(model: Model, seen: Observations, repair: Ints, start: int, stop: int, limit: float) -> _Finding:
    """What is wrong with a run of observations that no state explains."""
    states, size = model.states, model.dimensions
    values = seen.values[np.linspace(start, stop - 1, min(stop - start, 4 * STRETCH)).astype(int)]
    nearby = _distances_in(model, values, size)
    when = _when(seen, start)
    if model.encoding.direction_weight:
        if (
            model.encoding.features
            and np.median((same := _distances_in(model, values, 2 * size)).min(axis=1)) < limit / 2
        ):
            where = _name(model, same[0].argmin())
            return "feature", start, stop - 1, f"has unusual {' or '.join(model.encoding.features)} in {where} {when}"
        nearest = nearby.argmin(axis=1)
        agreement = (values[:, size : 2 * size] * states.means[nearest, size : 2 * size]).sum(axis=1)
        against = (nearby.min(axis=1) < limit) & (agreement < -0.5 * model.encoding.direction_weight**2)
        if against.mean() >= 0.5:
            where = _name(model, nearest[against][0])
            return "direction", start, stop - 1, f"moves against the direction of {where} {when}"
    if start == 0:
        if stop == len(seen):
            return "path", start, stop - 1, "follows no learned path"
        joins = f"joins {_name(model, repair[stop])} {_when(seen, stop)}"
        return "start", start, stop - 1, f"starts away from the learned paths, and {joins}"
    left = repair[start - 1]
    if stop == len(seen) and states.ends[left] and not states.successors[left]:
        return "end", start, stop - 1, f"goes on past the end of {_name(model, left)} {when}"
    # Going straight on at a fork grazes one of its branches, which is not the place to name.
    passed = repair[:start][repair[:start] != NOVEL]
    left = next((state for state in passed[: -4 * STRETCH : -1] if model.membership.rank[state] >= STRETCH), left)
    return "path", start, stop - 1, f"leaves the path in {_name(model, left)} {when}"


def _distances_in(model: Model, values: Floats, width: int) -> Floats:
    """Squared Mahalanobis distances (n, S) in the first `width` features alone."""
    offsets = values[:, None, :width] - model.states.means[:, :width]
    whitened = np.einsum("sij,nsj->nsi", model.states.whiteners[:, :width, :width], offsets)
    return np.asarray(np.square(whitened).sum(axis=2))


def _near(legal: Ints, neighbours: list[list[int]], state: int) -> bool:
    reached = [state]
    for _ in range(_SLACK):
        reached += [other for each in reached for other in neighbours[each]]
    return bool(legal[reached].any())


def _name(model: Model, state: int | np.integer) -> str:
    primitive = model.grammar.primitives[model.membership.primitive[state]]
    return f"{primitive.id} ({primitive.name})"


def _when(seen: Observations, index: int) -> str:
    return f"after {seen.times[index] - seen.times[0]:.1f} s" if index else "from the start"
