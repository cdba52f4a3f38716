"""Takes together with their verdicts, and where both lie in a model's space."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.grammar import Route
from aptui.core.learning.model import Model
from aptui.core.live.events import TakeFinished
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent
from aptui.core.recording.editing import trim


@dataclass(frozen=True, eq=False)
class Judged:
    """A take and its verdict. An episode of a timeline also has the `whole` take that it is part of."""

    take: Take
    evaluation: Evaluation
    whole: Take | None = None


def judge_takes(
    model: Model, takes: Sequence[Take], tolerance: float = 1.0, uncut: bool = False, progress: Progress = silent
) -> list[Judged]:
    """The verdicts of the takes of the model's object or, if they are `uncut`, of the episodes in each."""
    from aptui.core.learning.timeline.episodes import timeline

    takes = model.select(takes)
    if not uncut:
        return [Judged(*pair) for pair in zip(takes, model.evaluate_all(takes, tolerance, progress), strict=True)]
    return [
        Judged(replace(trim(take, each.start, each.end), id=each.evaluation.id, label=""), each.evaluation, take)
        for take in takes
        for each in timeline(model, take, tolerance, progress)
    ]


def standing(finished: Iterable[TakeFinished]) -> list[TakeFinished]:
    """The takes that no later one has replaced, oldest first."""
    kept: dict[str, TakeFinished] = {}
    for event in finished:
        for take_id in (*event.replaces, event.take.id):
            kept.pop(take_id, None)
        kept[event.take.id] = event
    return list(kept.values())


def leads_to_known(model: Model, so_far: Route) -> bool:
    """Whether a take that has come this way could still follow a learned route."""
    if model.partial:
        return bool(model.routes_fitting(so_far))
    return any(each.route[: len(so_far)] == so_far for each in model.routes)


def placed(model: Model, take: Take) -> Take | None:
    """A take in the space of the model's states, or None if it is of another object, unit or number of dimensions."""
    if not len(take) or (take.object and model.object and take.object != model.object):
        return None
    try:
        take = model.prepare(take)
    except AptuiError:
        return None
    return replace(take, positions=model.encoding.place(take.positions))


def route_line(model: Model, route: Route) -> Floats:
    """Points (n, dimensions) along one or more primitives: their states' centres, out to a legal start and end."""
    states = [state for step in route for state in model.grammar.by_id[step].states]
    profile, first, last = model.profile, states[0], states[-1]
    before = [profile.start_points[first]] if model.states.starts[first] else []
    after = [profile.end_points[last]] if model.states.ends[last] else []
    return np.vstack([*before, profile.centres[states], *after])
