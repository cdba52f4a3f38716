"""What the Model and Evaluation screens share: a plot of the model, and a line of pages."""

from collections.abc import Iterable, Sequence
from typing import Literal

from aptui.core.arrays import Floats
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.grammar import Route
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.recording.editing import trim
from aptui.core.review import placed, route_line
from aptui.screens.cameras.parts import Line
from aptui.widgets.plot import Plot
from aptui.widgets.shapes import Gaussians, Marker, Shape, Trails

MOST_DRAWN = 300
"""More takes only fill a plot."""


class ModelPlot(Plot):
    """The primitives where they happen, each in the colour that it has in the graph. Arrows show their direction."""

    MARGIN = 0.03

    def show_model(
        self, model: Model | None, up: Literal["z", "-y"], takes: Sequence[Take] = (), gaussians: bool = False
    ) -> None:
        if model is None:
            self.show()
            return
        shapes: list[Shape] = [Trails(paths_of(model, takes))]
        for primitive in model.grammar.primitives if gaussians else ():
            states = list(primitive.states)
            shapes.append(Gaussians(model.profile.centres[states], model.profile.spreads[states], primitive.id))
        shapes += [Trails([route_line(model, (name,))], name, name, arrow=True) for name in model.grammar.by_id]
        self.show(*shapes, unit=model.unit, up=up)


def paths_of(model: Model, takes: Sequence[Take]) -> list[Floats]:
    """The paths of those takes that can be drawn with the model; of very many, an even sample."""
    sample = takes[:: -(-len(takes) // MOST_DRAWN) or 1]
    return [there.positions for take in sample if (there := placed(model, take))]


def judged_shapes(model: Model, take: Take, result: Evaluation) -> list[Shape]:
    """A legal take in the colours of its primitives, or an invalid one with its first fault in red."""
    if not (there := placed(model, take)):
        return []
    start = Marker(there.positions[0], "strong", symbol="○")
    if not (fault := result.fault):
        parts = [Trails([trim(there, each.start, each.end).positions], each.primitive) for each in result.segments]
        return [*parts, start]
    wrong = trim(there, fault.start, fault.end).positions
    at = there.positions[abs(there.times - fault.start).argmin()]
    return [Trails([there.positions], "strong"), Trails([wrong], "bad"), start, Marker(at, "bad", symbol="✗")]


def steps(route: Iterable[str], between: str = " → ") -> Line:
    """Primitives' ids, each in its own colour."""
    return [piece for step in route for piece in ((between, "muted"), (step, step))][1:]


def blamed(model: Model, reason: str) -> str | None:
    """The primitive that the reason for an alarm or a fault speaks of last, if any."""
    places = {reason.find(f"{each.id} ({each.name})"): each.id for each in model.grammar.primitives}
    return places[max(places)] if max(places) >= 0 else None


def is_of(model: Model, route: Route) -> bool:
    """Whether a route, perhaps of an earlier model, can be drawn with this one."""
    return bool(route) and all(step in model.grammar.by_id for step in route)


def page_line(titles: Iterable[str], current: int) -> Line:
    pages = [(f"[{title}]", "accent") if n == current else (f" {title} ", "muted") for n, title in enumerate(titles)]
    return [("t ", "strong"), *pages]
