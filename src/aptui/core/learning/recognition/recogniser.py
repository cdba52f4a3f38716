"""Recognising a take while it is being performed."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aptui.core.learning.encoding import ObservationStream, TakeTooLong
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.grammar import Route, route_text
from aptui.core.learning.model import Model
from aptui.core.learning.recognition.filter import StateFilter
from aptui.core.learning.recognition.samples import Intake, Sample

_START = "^"  # Stands before a route's first primitive.


@dataclass(frozen=True)
class Belief:
    """What a take in progress seems to be. Everything is empty until the object has moved about one state's length.

    `primitive` and `next` are ids, the most frequent successor first; `route` is the way so far, and `may_end` says
    whether the primitive is a legal end. `actions` holds the probability of each action still possible, the likeliest
    first. `alarm` says what went wrong, and stays until the take ends.
    """

    primitive: str | None = None
    state: int | None = None
    route: Route = ()
    next: tuple[str, ...] = ()
    may_end: bool = False
    actions: Mapping[str, float] = field(default_factory=dict)
    alarm: str | None = None

    @property
    def action(self) -> str | None:
        return next(iter(self.actions), None)

    @property
    def probability(self) -> float:
        """That of `action`, or 0."""
        return max(self.actions.values(), default=0.0)

    def to_json(self) -> dict[str, Any]:
        return {
            "primitive": self.primitive,
            "next": list(self.next),
            "may_end": self.may_end,
            "action": self.action,
            "probability": round(self.probability, 3),
            "alarm": self.alarm,
        }


def open_ended(model: Model) -> Model:
    """A model that names nothing, and accepts any take that is legal so far."""
    return replace(model, states=replace(model.states, ends=np.ones_like(model.states.ends)), namer=None)


class Recogniser:
    """Follows one take at a time: `update` with each sample from its start, then `finish`.

    An alarm means that the take will be invalid however it goes on. Stopping short shows only in `finish`. Shape space
    needs a whole take, so there every belief is empty. `tolerance` is that of `Model.evaluate`.
    """

    def __init__(self, model: Model, tolerance: float = 1.0) -> None:
        self.model = model
        self._tolerance = tolerance
        self._filter = StateFilter(model, tolerance)
        self._labelled_routes = [
            (f" {_START} {route_text(each.route)} ", {each.name: each.count} if each.name else each.labels)
            for each in model.routes
            if each.action
        ]
        self._actions_after = lru_cache(maxsize=4096)(self._count_actions)
        self.reset()

    def reset(self) -> None:
        """Drop the take in progress."""
        self.belief = Belief()
        self._intake = Intake(self.model)
        self._samples: list[Sample] = []
        self._stream = None if self.model.space == "shape" else ObservationStream(self.model.encoding)
        self._filter.restart()

    def update(self, time: float, position: ArrayLike, extras: Mapping[str, float] | None = None) -> Belief:
        """Take in a sample. One that is missing, or no later than the last, changes no belief.

        `extras` holds the columns that the model uses as features and, if it is relative to another object, that
        object's position under the names of `position_columns`. A missing one keeps its last value.
        """
        self._samples.append(self._intake.copy_of(time, position, extras))
        sample = self._intake.in_frame(self._samples[-1])
        if self._stream is None or sample is None:
            return self.belief
        try:
            observations = self._stream.add(*sample).values
        except TakeTooLong:
            self.belief = Belief(alarm=self.belief.alarm or "jumps far from the learned paths")
            return self.belief
        alarm = self.belief.alarm
        for observation in observations:
            if not self._filter.step(observation):
                alarm = alarm or self._what_went_wrong()
                self._filter.restart(anywhere=True)
        if len(observations):
            self.belief = self._summarise(alarm)
        return self.belief

    def finish(self, take_id: str = "") -> Evaluation:
        """The model's evaluation of the samples so far. The next sample begins a new take."""
        take = self._intake.as_take(self._samples, take_id)
        self.reset()
        return self.model.evaluate(take, self._tolerance)

    def _what_went_wrong(self) -> str:
        so_far = open_ended(self.model).evaluate(self._intake.as_take(self._samples), self._tolerance)
        return so_far.reason if so_far.fault else "leaves the learned paths"

    def _summarise(self, alarm: str | None) -> Belief:
        hypotheses = self._filter.hypotheses()
        if not hypotheses:
            return Belief(alarm=alarm)
        primitives, actions = defaultdict[str, float](float), defaultdict[str, float](float)
        from_start = not (alarm or self.model.partial)
        for _, route, chance in hypotheses:
            primitives[route[-1]] += chance
            for action, share in self._actions_after((_START, *route) if from_start else route).items():
                actions[action] += chance * share
        primitive, grammar = max(primitives, key=primitives.__getitem__), self.model.grammar
        state, route, _ = next(each for each in hypotheses if each[1][-1] == primitive)
        total = sum(actions.values())
        ranked = {action: actions[action] / total for action in sorted(actions, key=lambda name: -actions[name])}
        may_end = self.model.partial or primitive in grammar.ends
        return Belief(primitive, state, route, tuple(grammar.successors(primitive)), may_end, ranked, alarm)

    def _count_actions(self, route: Route) -> dict[str, float]:
        """Each action's share of the training takes that went the same way, or else ended their way the same."""
        counts = Counter[str]()
        for first in range(len(route)):
            wanted = f" {route_text(route[first:])} "
            for text, labels in self._labelled_routes:
                if wanted in text:
                    counts.update(labels)
            if counts:
                break
        return {action: count / counts.total() for action, count in counts.items()}
