"""Making a model from states and edges. Every learner ends here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.alignment import Alignment, align_both_ways
from aptui.core.learning.encoding import Encoding, Observations
from aptui.core.learning.evaluation import Outlier, summarise_routes
from aptui.core.learning.headings import heading_names
from aptui.core.learning.judging import judge_alignment
from aptui.core.learning.model import Model
from aptui.core.learning.primitives import Run, cut_primitives, make_grammar
from aptui.core.learning.states import StateGraph, StateProfile, moments, visit_weights
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent

_ROOM = 1.5
"""With no threshold given, a take may fit this much worse than the worst training take."""
_RESTING = 3.0
"""Whatever a step takes beyond this many times the take's median step is time at rest."""


def build_model(
    takes: Sequence[Take],
    encoding: Encoding,
    states: StateGraph,
    *,
    primitives: Sequence[Run] | None = None,
    threshold: float | None = None,
    partial: bool = False,
    progress: Progress = silent,
    observations: Sequence[Observations] | None = None,
) -> Model:
    """The model with these states, as the clean training `takes` use them.

    The takes are aligned to find the counts, the routes and what happens in each state. Those that fit worse than
    `threshold` become the outliers; by default it admits them all, with room to spare. `primitives` must hold every
    state once, and are by default cut at forks, joins, starts and ends. `observations` saves encoding the takes again.
    """
    if not (takes and states.starts.any() and states.ends.any()):
        raise AptuiError("A model needs at least one take, one starting state and one ending state.")
    seen = observations or [encoding.observe(take) for take in takes]
    alignments = []
    for index, each in enumerate(seen):
        progress("Finding routes", index, len(takes))
        alignments.append(align_both_ways(states, encoding, each.values, partial))
    misfits = np.array([aligned.misfit for aligned in alignments])
    limit = threshold or _ROOM * max(float(misfits.max()), 1.0)
    fitting = np.flatnonzero(misfits <= max(limit, misfits.min())).tolist()
    paths = [alignments[index].path for index in fitting]
    states = states.counted(paths)
    profile = _profile(encoding, states, [(takes[index], seen[index], alignments[index]) for index in fitting])
    runs = cut_primitives(states) if primitives is None else primitives
    unit = max(take.unit for take in takes)
    names = heading_names([_outline(states, profile, run) for run in runs], unit)
    model = Model(
        encoding, states, profile, make_grammar(states, runs, names, paths), limit, partial=partial, unit=unit
    )

    results = [judge_alignment(model, *each, None) for each in zip(takes, seen, alignments, strict=True)]
    routes = summarise_routes(results, {})
    if partial:  # a fragment of a longer route is no route of its own
        whole = replace(model, routes=routes)
        routes = tuple(r for r in routes if model.grammar.allows(r.route) or len(whole.routes_fitting(r.route)) == 1)
    ranked = sorted(results, key=lambda result: (-result.score, result.id))
    outliers = tuple(Outlier(each.id, each.score, each.reason, each.fault.kind) for each in ranked if each.fault)
    return replace(model, routes=routes, outliers=outliers, takes=len(takes))


def _profile(
    encoding: Encoding, states: StateGraph, used: Sequence[tuple[Take, Observations, Alignment]]
) -> StateProfile:
    count, size = len(states), encoding.dimensions
    path = np.concatenate([aligned.path for _, _, aligned in used])
    points = np.concatenate([seen.values[:, :size] for _, seen, _ in used])
    visits, centres, spreads = moments(points, path, count, visit_weights([aligned.path for _, _, aligned in used]))
    centres = np.where(visits[:, None] > 0, centres, states.means[:, :size])
    spreads = np.where(
        np.bincount(path, minlength=count)[:, None, None] > size, spreads, states.covariances[:, :size, :size]
    )

    lasts = np.cumsum([len(seen) for _, seen, _ in used]) - 1
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    spans = [np.diff(seen.boundaries) for _, seen, _ in used]
    rests = [np.maximum(span - _RESTING * np.sort(span)[len(span) // 2], 0) for span in spans]
    seconds, resting = (np.bincount(path, np.concatenate(each), count) for each in (spans, rests))
    durations = np.where(visits > 0, seconds / np.maximum(visits, 1), seconds.sum() / visits.sum())

    def mean_point(indices: Ints) -> Floats:
        sizes, means, _ = moments(points[indices], path[indices], count)
        return np.where(sizes[:, None] > 0, means, centres) * encoding.scale

    return StateProfile(
        centres * encoding.scale,
        spreads * encoding.scale**2,
        durations,
        resting / np.maximum(visits, 1),
        _extra_means(used, count),
        mean_point(firsts),
        mean_point(lasts),
    )


def _extra_means(used: Sequence[tuple[Take, Observations, Alignment]], count: int) -> dict[str, Floats]:
    """The mean over the samples in each state, so that a pause weighs as long as it lasts."""
    totals: dict[str, Floats] = {}
    for take, seen, aligned in used:
        if take.extras:
            visited = aligned.path[np.searchsorted(seen.boundaries[1:-1], take.times)]
            for name, column in take.extras.items():
                known = np.isfinite(column)
                total = totals.setdefault(name, np.zeros((2, count)))
                total += np.bincount(visited[known], column[known], count), np.bincount(visited[known], None, count)
    means = {}
    for name, (sums, counts) in sorted(totals.items()):
        if len(known_states := np.flatnonzero(counts)):  # a state that fell between samples borrows from its neighbours
            means[name] = np.interp(np.arange(count), known_states, sums[known_states] / counts[known_states])
    return means


def _outline(states: StateGraph, profile: StateProfile, run: Run) -> Floats:
    """The centres of a primitive's states, with its neighbours' if it has only one."""
    if len(run) == 1:
        run = (*states.predecessors[run[0]][:1], *run, *states.successors[run[0]][:1])
    return profile.centres[list(run)]
