"""Planning a route and generating a motion, as a few questions."""

import random
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from aptui.core.errors import AptuiError
from aptui.core.learning.generation.planning import Criterion, Place, as_point, plan
from aptui.core.learning.grammar import route_text
from aptui.core.learning.model import Model
from aptui.screens.base import AppScreen
from aptui.screens.model.selection import Selection, of_motion, of_plan

if TYPE_CHECKING:
    from aptui.core.learning.generation.motions import Motion

Show = Callable[[Model, Selection], None]
_CRITERIA: dict[str, Criterion] = {"The quickest": "time", "The shortest": "length", "The most usual": "likelihood"}
_WEIGHTS = "Each multiplies a primitive's time, and inf forbids it. For example: P3=2.5, P7=inf"


def plan_route(screen: AppScreen, model: Model, selected: str | None, show: Show) -> None:
    def ask_criterion(origin: Place, destination: Place) -> None:
        def run(by: Criterion, weights: Mapping[str, float] | None = None) -> None:
            screen.shell.start_job(
                "Planning",
                lambda _: plan(model, origin, destination, by=by, weights=weights),
                lambda found: show(model, of_plan(model, found)),
            )

        def ask_weights() -> None:
            screen.ask("Weights", lambda text: run("time", _weights(model, text)), hint=_WEIGHTS)

        options = [(title, partial(run, by)) for title, by in _CRITERIA.items()]
        _offer(screen, "Which route?", [*options, ("The quickest, with my own weights...", ask_weights)])

    def ask_destination(origin: Place) -> None:
        _ask_place(screen, model, "end", None, partial(ask_criterion, origin))

    _ask_place(screen, model, "start", selected, ask_destination)


def generate_motion(screen: AppScreen, model: Model, selection: Selection, show: Show) -> None:
    def run(**request: Any) -> None:
        def work(_: object) -> "Motion":
            from aptui.core.learning.generation.motions import generate

            return generate(model, **request)

        screen.shell.start_job("Generating", work, lambda motion: show(model, of_motion(model, motion)))

    def ask_route() -> None:
        hint = "Primitives in order, such as P1 P4 P2; or a route's name."
        screen.ask("Route", lambda text: run(route=model.find_route(text)), route_text(route), hint)

    route = selection.route or (model.routes[0].route if model.routes else ())
    which = f"the {'selected' if selection.route else 'most frequent'} route, {route_text(route)}"
    actions = sorted({*model.sketches, *(each.action for each in model.routes if each.action)})
    options: list[tuple[str, Callable[[], None]]] = [
        (f"The typical motion of {which}", partial(run, route=route)),
        ("A random variation of that", partial(run, route=route, variation=random.randrange(2**32))),
        ("Another route...", ask_route),
        *((f"The action {action}", partial(run, action=action)) for action in actions),
    ]
    _offer(screen, "Generate", options)


def _offer(screen: AppScreen, title: str, options: list[tuple[str, Callable[[], None]]]) -> None:
    screen.choose(title, options, lambda chosen: chosen())


def _ask_place(screen: AppScreen, model: Model, end: str, first: str | None, then: Callable[[Place], None]) -> None:
    """The primitive `first` heads the list, then those that are a legal `end`."""
    legal = model.grammar.starts if end == "start" else model.grammar.ends

    def typed(text: str) -> None:
        try:
            point = as_point(model, [float(part) for part in text.split(",")])
        except ValueError as error:
            raise AptuiError("Type numbers with commas between them.") from error
        then(point)

    hint = f"{', '.join('XYZ'[: model.dimensions])}. The nearest legal {end} is used."
    options: list[tuple[str, Callable[[], None]]] = [
        (f"{each.id} {each.name}{f'  (a legal {end})' * (each.id in legal)}", partial(then, each.id))
        for each in sorted(model.grammar.primitives, key=lambda each: (each.id != first, each.id not in legal))
    ]
    options += [(f"Any legal {end}", partial(then, None)), ("A point...", lambda: screen.ask("Point", typed, "", hint))]
    _offer(screen, f"Plan a route: where does it {end}?", options)


def _weights(model: Model, text: str) -> dict[str, float]:
    pairs = (part.rpartition("=") for part in text.split(",") if part.strip())
    try:
        return {model.grammar.find(name.strip()).id: float(number) for name, _, number in pairs}
    except ValueError as error:
        raise AptuiError("Give each weight as a number, such as P3=2.5.") from error
