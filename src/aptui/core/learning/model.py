"""A learned model, which judges takes."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from aptui.core.cleaning import FEWEST_SAMPLES, clean_takes, name_takes
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.learning.encoding import Encoding, Space, TakeTooLong
from aptui.core.learning.evaluation import Evaluation, Outlier, RouteSummary
from aptui.core.learning.generation.sketches import Sketch
from aptui.core.learning.grammar import Grammar, Route, route_text
from aptui.core.learning.hmm.algorithms import HMM
from aptui.core.learning.judging import judge, unjudged
from aptui.core.learning.naming.namer import Namer
from aptui.core.learning.primitives import Membership
from aptui.core.learning.selection import relative_take, takes_of_object
from aptui.core.learning.states import StateGraph, StateProfile
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent

log = logging.getLogger(__name__)

_OTHER_UNIT = 8.0
"""Takes this many times larger or smaller than the whole model are probably in another unit."""


@dataclass(frozen=True, eq=False)
class Model:
    """One hidden Markov model, cut into primitives. Make one with `learn` or `build_model`.

    `threshold` is the misfit, in standard deviations over a short stretch, above which a take is invalid. `routes`
    are those that the training takes followed, the most frequent first, and `outliers` the takes set aside, the worst
    first. `renamed` holds the ids of the primitives that the user named. `takes` counts the training takes, and
    `learned_from` is their `digest`. `sketches` holds the mean motion of each action.
    """

    encoding: Encoding
    states: StateGraph
    profile: StateProfile
    grammar: Grammar
    threshold: float
    routes: tuple[RouteSummary, ...] = ()
    outliers: tuple[Outlier, ...] = ()
    namer: Namer | None = None
    partial: bool = False
    unit: str = ""
    object: str = ""
    relative_to: str = ""
    method: str = ""
    takes: int = 0
    renamed: tuple[str, ...] = ()
    learned_from: str = ""
    sketches: Mapping[str, Sketch] = field(default_factory=dict)

    @property
    def space(self) -> Space:
        return self.encoding.space

    @property
    def dimensions(self) -> int:
        return self.encoding.dimensions

    @cached_property
    def membership(self) -> Membership:
        """Which primitive each state belongs to."""
        return Membership.of([primitive.states for primitive in self.grammar.primitives], len(self.states))

    @cached_property
    def hmm(self) -> HMM:
        """The same states with their probabilities, for the forward, backward and Baum-Welch algorithms."""
        return HMM.of(self.states, self.partial)

    @cached_property
    def route_names(self) -> Mapping[Route, str]:
        """The actions that the user called routes."""
        return {summary.route: summary.name for summary in self.routes if summary.name}

    def routes_fitting(self, route: Route) -> tuple[Route, ...]:
        """The learned routes that equal this one or, in a partial model, contain it."""
        if not self.partial:
            return (route,) if route in self._route_texts else ()
        text = f" {route_text(route)} "
        return tuple(whole for whole, whole_text in self._route_texts.items() if text in whole_text)

    def limit(self, tolerance: float) -> float:
        """The misfit above which a take is invalid at this tolerance."""
        if not 0 < tolerance < np.inf:
            raise AptuiError(f"The tolerance is {tolerance}. Give a positive number: 1 is as learned.")
        return self.threshold * tolerance

    def evaluate(self, take: Take, tolerance: float = 1.0) -> Evaluation:
        """Judge one take. A `tolerance` above 1 is more lenient, and below 1 stricter."""
        return self._evaluate(clean_takes([take]), tolerance, silent)[0]

    def evaluate_all(
        self, takes: Iterable[Take], tolerance: float = 1.0, progress: Progress = silent
    ) -> list[Evaluation]:
        """One evaluation for each take, in order. A take with too few samples is invalid, and named in a warning."""
        cleaned = clean_takes(takes)
        if short := [take.id for take in cleaned if len(take) < FEWEST_SAMPLES]:
            log.warning("Cannot judge %s: a take needs at least %d samples.", name_takes(short), FEWEST_SAMPLES)
        results = self._evaluate(cleaned, tolerance, progress)
        if len(short) < len(cleaned) and self.space != "shape" and all(r.verdict == "invalid" for r in results):
            self._warn_of_unit([take for take in cleaned if len(take) >= FEWEST_SAMPLES])
        return results

    def select(self, takes: Sequence[Take], name: str = "") -> list[Take]:
        """The takes of the object `name`: by default the model's own object, or else the only one there is."""
        own = self.object if any(take.object == self.object for take in takes) else ""
        chosen = takes_of_object(takes, name or own, self.relative_to)
        other = max((take.object for take in chosen), default="")
        if self.object and other and not (name or own):
            log.warning("The model learned the takes of %s, but these are of %s.", self.object, other)
        return chosen

    def prepare(self, take: Take) -> Take:
        """A clean take, ready for `encoding`: checked against the model, and relative to its reference object."""
        if take.dimensions != self.dimensions:
            raise AptuiError(
                f"Take {take.id} is {take.dimensions}D but the model is {self.dimensions}D. "
                f"Use {self.dimensions}D takes, or learn a model from {take.dimensions}D ones."
            )
        if take.unit and self.unit and take.unit != self.unit:
            raise AptuiError(
                f"Take {take.id} has the unit {take.unit} but the model has {self.unit}. "
                f"Convert the takes to {self.unit}, or learn a model from takes in {take.unit}."
            )
        return relative_take(take, self.relative_to) if self.relative_to else take

    def find_route(self, text: str) -> Route:
        """A route given by its name, its number among `routes` from 1, or its primitives' ids with spaces or commas."""
        for number, summary in enumerate(self.routes, 1):
            if text in (summary.name or None, str(number)):
                return summary.route
        if text.isdecimal():
            raise AptuiError(f"The model has no route {text}. Give a number from 1 to {len(self.routes)}.")
        steps = text.split("," if "," in text else None)
        return tuple(self.grammar.find(step.strip()).id for step in steps)

    def rename_primitive(self, id_or_name: str, name: str) -> Self:
        """A copy in which a primitive has the user's name, which learning again keeps."""
        chosen, name = self.grammar.find(id_or_name), name.strip()
        if not name or any(name in (other.id, other.name) for other in self.grammar.primitives if other is not chosen):
            raise AptuiError(f"Cannot call {chosen.id} {name!r}. Choose a name that no other primitive has.")
        primitives = tuple(replace(each, name=name) if each is chosen else each for each in self.grammar.primitives)
        renamed = tuple(sorted({*self.renamed, chosen.id}))
        return replace(self, grammar=replace(self.grammar, primitives=primitives), renamed=renamed)

    def name_route(self, route: Route, action: str) -> Self:
        """A copy in which the takes of a learned route get this action. An empty action removes the name."""
        if route not in self._route_texts:
            raise AptuiError(f"The model has not learned a route {route_text(route)}. `aptui routes` lists them.")
        routes = (replace(each, name=action.strip()) if each.route == route else each for each in self.routes)
        return replace(self, routes=tuple(routes))

    def save(self, path: AnyPath) -> None:
        """Write the model as JSON, whole or not at all."""
        from aptui.core.learning.model_file import write_model

        write_model(self, path)

    @staticmethod
    def load(path: AnyPath) -> "Model":
        from aptui.core.learning.model_file import read_model

        return read_model(path)

    @cached_property
    def _route_texts(self) -> Mapping[Route, str]:
        return {summary.route: f" {route_text(summary.route)} " for summary in self.routes}

    def _evaluate(self, takes: list[Take], tolerance: float, progress: Progress) -> list[Evaluation]:
        prepared = {index: self.prepare(take) for index, take in enumerate(takes) if len(take) >= FEWEST_SAMPLES}
        actions = dict(zip(prepared, self.namer.name_all([*prepared.values()]), strict=True)) if self.namer else {}
        results = []
        for index, take in enumerate(takes):
            progress("Evaluating", index, len(takes))
            if index not in prepared:
                results.append(unjudged(take, "has too few samples to be a motion"))
                continue
            try:
                seen = self.encoding.observe(prepared[index])
                results.append(judge(self, take, seen, actions.get(index), tolerance))
            except TakeTooLong as error:
                log.warning("%s", error)
                results.append(unjudged(take, "travels too far to be compared with the model"))
        return results

    def _warn_of_unit(self, takes: list[Take]) -> None:
        size = np.median([np.linalg.norm(np.ptp(take.positions, axis=0)) for take in takes])
        own = np.linalg.norm(np.ptp(self.profile.centres, axis=0)) + self.encoding.scale
        if size > own * _OTHER_UNIT or 0 < size < self.encoding.scale / _OTHER_UNIT:
            log.warning("The takes span %.3g but the whole model spans %.3g. Are they in the same unit?", size, own)
