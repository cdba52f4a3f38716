"""Learning a model from takes, by the default method or any other."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aptui.core.cleaning import name_takes, usable_takes
from aptui.core.errors import AptuiError
from aptui.core.learning.digest import digest
from aptui.core.learning.encoding import Space
from aptui.core.learning.generation.sketches import sketch_actions
from aptui.core.learning.identity import inherit_names
from aptui.core.learning.model import Model
from aptui.core.learning.naming.namer import Namer
from aptui.core.learning.selection import relative_take, takes_of_object
from aptui.core.motion import DERIVED_COLUMNS, Take
from aptui.core.progress import Progress, silent

log = logging.getLogger(__name__)

METHODS = {
    "default": "aptui.core.learning.default.learner:learn_default",
    "thesis": "aptui.core.learning.thesis.learner:learn_thesis",
}
"""The learners that have a short name."""


class LearnerSettings(BaseModel):
    """What a user may choose. None of it is needed.

    `detail` above 1 tells closer paths apart, and below 1 merges them. `features` adds "velocity", "acceleration" or
    extra columns to what the states see. `keep` lists takes that must not be set aside. `method` is a short name or
    "package.module:name", and `parameters` are that method's own.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    space: Space = "world"
    partial: bool = False
    detail: float = Field(1.0, ge=0.1, le=10)
    features: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    object: str = ""
    relative_to: str = ""
    method: str = "default"
    parameters: dict[str, float] = {}


class Learner(Protocol):
    """Anything that makes a model, usually by ending with `build_model`.

    It is given clean takes of one object, in one unit and in the frame to learn in, in an order that does not depend
    on the user's. Naming actions and keeping the user's names are done for it.
    """

    def __call__(self, takes: Sequence[Take], settings: LearnerSettings, progress: Progress, /) -> Model: ...


def learn(
    takes: Iterable[Take],
    settings: LearnerSettings | None = None,
    *,
    learner: Learner | None = None,
    previous: Model | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> Model:
    """Learn a model. Any field of `LearnerSettings` may be given by name: `learn(takes, space="object")`.

    Damaged takes are repaired and those too short are skipped, with a warning. The primitives that match those of
    `previous` keep their ids and the user's names. `learner` stands in for the settings' method.
    """
    settings = _chosen(settings or LearnerSettings(), choices)
    learner = learner or find_learner(settings.method)
    takes = list(takes)
    usable = usable_takes(takes_of_object(takes, settings.object, settings.relative_to))
    _check(usable, settings)
    if len(usable) == 1:
        log.info("There is only one take. If it is an uncut track, cut it first with 'aptui record'.")
    if settings.relative_to:
        usable = [relative_take(take, settings.relative_to) for take in usable]
    usable = [_without_derived(take, settings.features) for take in usable]
    usable.sort(key=lambda take: (len(take), take.duration, take.id, take.label, take.positions[0].tolist()))
    model = learner(usable, settings, progress)
    if not isinstance(model, Model):
        raise AptuiError(f"The learner {settings.method} gave a {type(model).__name__}. Return `build_model(...)`.")
    progress("Naming actions", 0, None)
    aside = {outlier.id for outlier in model.outliers}
    model = replace(
        model,
        namer=Namer.fit(usable, settings.space),
        sketches=sketch_actions([take for take in usable if take.id not in aside], model.encoding),
        object=max(take.object for take in usable),
        relative_to=settings.relative_to,
        method=settings.method,
        learned_from=digest(takes, settings),
    )
    return inherit_names(model, previous) if previous else model


def find_learner(method: str) -> Learner:
    """The learner with this short name, or at "package.module:name"."""
    remedy = f"Give {', '.join(METHODS)} or package.module:name, with the package installed or on PYTHONPATH."
    if method not in METHODS and ":" not in method:
        raise AptuiError(f"There is no method {method!r}. {remedy}")
    try:
        learner: Learner = resolve_name(METHODS.get(method, method))
    except (ImportError, AttributeError, ValueError) as error:
        raise AptuiError(f"Cannot load the method {method!r}: {error}. {remedy}") from error
    if not callable(learner):
        raise AptuiError(f"The method {method!r} cannot be called. Name a function of (takes, settings, progress).")
    return learner


def _chosen(settings: LearnerSettings, choices: dict[str, Any]) -> LearnerSettings:
    try:
        return LearnerSettings(**{**dict(settings), **choices})
    except ValidationError as error:
        first = error.errors()[0]
        raise AptuiError(f"Cannot learn with {first['loc'][0]} = {first['input']!r}. {first['msg']}.") from error


def _without_derived(take: Take, features: Sequence[str]) -> Take:
    """The tracker's own columns describe the measurement, so they are not part of the motion unless asked for."""
    own = {name: column for name, column in take.extras.items() if name in features or name not in DERIVED_COLUMNS}
    return take if len(own) == len(take.extras) else replace(take, extras=own)


def _check(takes: Sequence[Take], settings: LearnerSettings) -> None:
    if not takes:
        raise AptuiError(
            "There is nothing to learn from. Give at least one take with two samples; three takes are better."
        )
    by_dimensions = {take.dimensions: take.id for take in takes}
    if len(by_dimensions) > 1:
        found = " but ".join(f"take {name} is {size}D" for size, name in by_dimensions.items())
        raise AptuiError(f"The takes cannot be compared: {found}. Learn a model from each kind.")
    by_unit = {take.unit: take.id for take in takes if take.unit}
    if len(by_unit) > 1:
        found = " but ".join(f"take {name} is in {unit}" for unit, name in by_unit.items())
        raise AptuiError(f"The takes differ in their unit: {found}. Convert them to one unit.")
    if settings.partial and settings.space != "world":
        raise AptuiError(
            f"A fragment has lost its start, which {settings.space} space needs. Use --partial in world space."
        )
    if missing := sorted(set(settings.keep) - {take.id for take in takes}):
        raise AptuiError(f"Cannot keep {name_takes(missing)}: no such take is among those to learn from. Check the id.")
