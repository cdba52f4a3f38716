"""The model file: one JSON object with a format version."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError

from aptui.core.documents import first_fault
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, read_text, write_text
from aptui.core.learning.encoding import Encoding
from aptui.core.learning.evaluation import Outlier, RouteSummary
from aptui.core.learning.generation.sketches import Sketch
from aptui.core.learning.grammar import Grammar, Primitive
from aptui.core.learning.model import Model
from aptui.core.learning.naming.namer import Namer
from aptui.core.learning.states import StateGraph, StateProfile
from aptui.core.motion import Take

KIND, FORMAT = "aptui model", 1
LARGEST = 500_000_000
"""Bytes: ten times a model with the most states."""


class NewerModel(AptuiError):
    """The file is sound, but was written by a later aptui."""


class _Grammar(BaseModel):
    primitives: tuple[Primitive, ...]
    edges: list[tuple[str, str, int]]
    starts: dict[str, int]
    ends: dict[str, int]


class _Plain(BaseModel):
    """The parts of a model that need no conversion."""

    model_config = ConfigDict(allow_inf_nan=False)

    method: str
    takes: int
    learned_from: str
    unit: str
    object: str
    relative_to: str
    partial: bool
    threshold: PositiveFloat
    encoding: Encoding
    routes: tuple[RouteSummary, ...]
    outliers: tuple[Outlier, ...]
    renamed: tuple[str, ...]


def model_to_json(model: Model) -> dict[str, Any]:
    """What the model file holds. Numbers are exact, so that a saved model judges as the original does."""
    grammar = model.grammar
    edges = [(*edge, count) for edge, count in grammar.edges.items()]
    stored = _Grammar(primitives=grammar.primitives, edges=edges, starts=dict(grammar.starts), ends=dict(grammar.ends))
    return {
        "kind": KIND,
        "format": FORMAT,
        **_Plain(**{name: getattr(model, name) for name in _Plain.model_fields}).model_dump(mode="json"),
        "grammar": stored.model_dump(mode="json"),
        "states": _lists(model.states),
        "profile": _lists(model.profile),
        "namer": model.namer and model.namer.to_json(),
        "sketches": {action: sketch.to_json() for action, sketch in model.sketches.items()},
    }


def write_model(model: Model, path: AnyPath) -> None:
    lines = (f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in model_to_json(model).items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_model(path: AnyPath) -> Model:
    text = read_text(path, LARGEST)
    try:
        stored = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        if KIND in text[:100]:
            raise AptuiError(f"The model {path} is damaged: {error}. Restore it, or learn it again.") from error
        stored = None
    if not isinstance(stored, dict) or stored.get("kind") != KIND:
        raise AptuiError(f"{path} is not an aptui model. Give the JSON file that `aptui learn` wrote.")
    if isinstance(version := stored.get("format"), int) and version > FORMAT:
        raise NewerModel(f"The model {path} has format {version}, but this aptui reads only {FORMAT}. Upgrade aptui.")
    try:
        return _checked(_from_json(stored))
    except ValidationError as error:
        cause = ": ".join(first_fault(error))
    except KeyError as error:
        cause = f"it lacks {error}"
    except (AptuiError, ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        cause = str(error).rstrip(".")
    raise AptuiError(f"The model {path} is damaged ({cause}). Restore it, or learn it again.")


def _refuse_constant(text: str) -> None:
    raise ValueError(f"it holds {text}")


def _lists(part: StateGraph | StateProfile) -> dict[str, Any]:
    def listed(value: Any) -> Any:
        return {key: listed(each) for key, each in value.items()} if isinstance(value, Mapping) else value.tolist()

    return {field.name: listed(getattr(part, field.name)) for field in fields(part)}


def _from_json(stored: dict[str, Any]) -> Model:
    states = {
        name: np.array(value, float if name in ("means", "covariances") else np.int64)
        for name, value in stored["states"].items()
    }
    states["edges"] = states["edges"].reshape(-1, 2)
    extras = {name: np.array(value, float) for name, value in stored["profile"]["extras"].items()}
    profile = {name: np.array(value, float) for name, value in stored["profile"].items() if name != "extras"}
    grammar = _Grammar.model_validate(stored["grammar"])
    edges = {(source, target): count for source, target, count in grammar.edges}
    return Model(
        states=StateGraph(**states),
        profile=StateProfile(extras=extras, **profile),
        grammar=Grammar(grammar.primitives, edges, grammar.starts, grammar.ends),
        namer=None if stored["namer"] is None else Namer.from_json(stored["namer"]),
        sketches={action: Sketch.from_json(sketch) for action, sketch in stored["sketches"].items()},
        **dict(_Plain.model_validate(stored)),
    )


def _checked(model: Model) -> Model:
    """Raise now whatever a file that was edited by hand would raise later."""
    encoding, states, profile, grammar = model.encoding, model.states, model.profile, model.grammar
    count, size = len(states), encoding.dimensions
    shapes = [
        *((points, (count, size)) for points in (profile.centres, profile.start_points, profile.end_points)),
        *((column, (count,)) for column in (profile.durations, profile.dwells, *profile.extras.values())),
        (profile.spreads, (count, size, size)),
        (states.whiteners, (count, encoding.width, encoding.width)),
    ]
    if size not in (2, 3) or any(array.shape != shape or not np.isfinite(array).all() for array, shape in shapes):
        raise ValueError("its arrays do not agree")
    if not all(0 < value < np.inf for value in (encoding.scale, encoding.size, *encoding.features.values())):
        raise ValueError("a scale is not positive")
    named = {*grammar.starts, *grammar.ends, *(each for edge in grammar.edges for each in edge)}
    named.update(each for summary in model.routes for each in summary.route)
    if not (named <= grammar.by_id.keys() and len(grammar.by_id) == model.membership.primitive.max() + 1):
        raise ValueError("its primitives do not agree")
    if min(states.starts.min(), states.ends.min()) < 0 or not (states.starts.any() and states.ends.any()):
        raise ValueError("it has no start or no end")
    if model.namer and not np.isfinite(model.namer.scores([Take("", np.arange(2.0), np.eye(2, size))])).all():
        raise ValueError("its namer lacks a number")
    return model
