"""What a model says of takes: verdicts, routes and faults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.learning.grammar import Route, route_text

Verdict = Literal["known", "new", "invalid"]
FaultKind = Literal["path", "direction", "feature", "turn", "start", "end", "length"]
EXAMPLES = 3
"""How many typical takes are remembered for each route."""


@dataclass(frozen=True)
class Segment:
    """A primitive, by id, and the times at which the take entered and left it."""

    primitive: str
    start: float
    end: float


@dataclass(frozen=True)
class Fault:
    """The first thing that a take did wrong: when, and where in the model's space."""

    kind: FaultKind
    start: float
    end: float
    position: tuple[float, ...]


@dataclass(frozen=True)
class Evaluation:
    """The judgement of one take.

    `score` is the misfit of its worst stretch over the model's threshold: above 1 it is invalid. An invalid take has
    the `route` and `segments` of the nearest legal motion, and a `fault`. `fits` lists the learned routes that a
    legal take agrees with: several for a fragment. `path` holds the state that it was in at each of `times`.
    """

    id: str
    verdict: Verdict
    action: str | None
    route: Route
    score: float
    segments: tuple[Segment, ...]
    reason: str
    fault: Fault | None = None
    fits: tuple[Route, ...] = ()
    label: str = ""
    path: Ints = field(default_factory=lambda: np.empty(0, np.int64), compare=False, repr=False)
    times: Floats = field(default_factory=lambda: np.empty(0), compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "label": self.label or None,
            "verdict": self.verdict,
            "action": self.action,
            "route": route_text(self.route),
            "score": self.score,
            "segments": [dict(vars(segment)) for segment in self.segments],
            "reason": self.reason,
            "fault": self.fault and dict(vars(self.fault)),
            "fits": [route_text(route) for route in self.fits],
        }


@dataclass(frozen=True)
class Outlier:
    """A training take that too few others support."""

    id: str
    score: float
    reason: str
    kind: FaultKind = "path"


@dataclass(frozen=True)
class RouteSummary:
    """The takes of one route: how many, their share of all, their median duration, typical ids, and their labels.

    `name` is the action that the user called the route, if any.
    """

    route: Route
    count: int
    share: float
    duration: float
    examples: tuple[str, ...]
    labels: Mapping[str, int]
    name: str = ""

    @property
    def action(self) -> str | None:
        """The route's name, or else the most frequent label of its takes."""
        return self.name or max(self.labels, key=self.labels.__getitem__, default=None)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "route": route_text(self.route), "action": self.action}


def summarise_routes(results: Sequence[Evaluation], names: Mapping[Route, str]) -> tuple[RouteSummary, ...]:
    """The routes of the legal takes, the most frequent first. Shares are of all takes, invalid ones too."""
    groups: dict[Route, list[Evaluation]] = {}
    for result in results:
        if result.verdict != "invalid":
            groups.setdefault(result.route, []).append(result)
    summaries = []
    for route, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        duration = float(np.median([result.segments[-1].end - result.segments[0].start for result in group]))
        examples = tuple(result.id for result in sorted(group, key=lambda result: (result.score, result.id))[:EXAMPLES])
        labels = Counter(sorted(result.label for result in group if result.label))
        share = len(group) / len(results)
        summaries.append(RouteSummary(route, len(group), share, duration, examples, dict(labels), names.get(route, "")))
    return tuple(summaries)


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i, j]` takes with the label `labels[i]` were named `actions[j]`. The first actions are the labels."""

    labels: tuple[str, ...]
    actions: tuple[str, ...]
    counts: Ints

    @property
    def correct(self) -> int:
        return int(np.trace(self.counts))

    @property
    def total(self) -> int:
        return int(self.counts.sum())


def confusion(results: Sequence[Evaluation]) -> Confusion | None:
    """The confusion table of the takes that have both a label and an action, or None if none has."""
    pairs = Counter((result.label, result.action) for result in results if result.label and result.action)
    if not pairs:
        return None
    labels = sorted({label for label, _ in pairs})
    actions = labels + sorted({action for _, action in pairs} - set(labels))
    counts = np.array([[pairs[label, action] for action in actions] for label in labels])
    return Confusion(tuple(labels), tuple(actions), counts)
