"""The one selection that the plot, the graph and the tables share, and how each kind is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aptui.core.learning.evaluation import Outlier, RouteSummary
from aptui.core.learning.grammar import Route
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.review import route_line
from aptui.core.text import counted
from aptui.screens.cameras.parts import Line
from aptui.screens.model.parts import blamed, judged_shapes, paths_of, steps
from aptui.widgets.shapes import Gaussians, Marker, Shape, Spread, Trails

if TYPE_CHECKING:
    from aptui.core.learning.generation.motions import Motion
    from aptui.core.learning.generation.planning import Plan

_MOST_SPREADS = 60  # Gaussians along a generated motion: enough for a smooth band


@dataclass(frozen=True, eq=False)
class Selection:
    """`primitive` and `route` are marked in the graph, `shapes` drawn over the plot, and `lines` say it in words."""

    primitive: str | None = None
    route: Route = ()
    shapes: Sequence[Shape] = ()
    lines: Sequence[Line] = ()
    motion: "Motion | None" = None


def of_primitive(model: Model, name: str) -> Selection:
    grammar, primitive = model.grammar, model.grammar.by_id[name]
    seconds = model.profile.durations[list(primitive.states)].sum()
    facts = f"  {counted(primitive.count, 'use')}, {seconds:.1f} s, {counted(len(primitive.states), 'state')}"
    before = [source for source, target in grammar.edges if target == name]
    lines = [
        [(f"{name} {primitive.name}", name), (facts, "")],
        [
            *_neighbours("Follows", before, "a start" * (name in grammar.starts)),
            *_neighbours("   Leads to", grammar.successors(name), "an end" * (name in grammar.ends)),
        ],
    ]
    return Selection(name, shapes=[Trails([route_line(model, (name,))], "strong")], lines=lines)


def of_route(model: Model, summary: RouteSummary, takes: Mapping[str, Take]) -> Selection:
    examples = paths_of(model, [takes[name] for name in summary.examples if name in takes])
    facts = f"{counted(summary.count, 'take')} ({summary.share:.0%}), {summary.duration:.1f} s"
    lines = [
        [(f"{summary.action or 'No name'}  ", "strong"), *steps(summary.route)],
        [(f"{facts}, such as {', '.join(summary.examples)}", "")],
    ]
    return Selection(None, summary.route, _way(model, summary.route, Trails(examples, "strong")), lines)


def of_outlier(model: Model, outlier: Outlier, take: Take | None) -> Selection:
    shapes = judged_shapes(model, take, model.evaluate(take)) if take and paths_of(model, [take]) else []
    lines = [[(f"Take {outlier.id} ", "bad"), (outlier.reason, "")], [("Space keeps it, and learns again.", "muted")]]
    return Selection(blamed(model, outlier.reason), shapes=shapes, lines=lines)


def of_kept(model: Model, take: Take) -> Selection:
    lines = [[(f"Take {take.id} ", "good"), ("is learned whatever the others do.", "")], [("Space lets go.", "muted")]]
    return Selection(shapes=[Trails(paths_of(model, [take]), "strong", arrow=True)], lines=lines)


def of_state(model: Model, state: int, target: int | None = None) -> Selection:
    """A state or, with `target`, a cell of the transition matrix."""
    name, profile = owner(model, state), model.profile
    place = f"({', '.join(f'{value:z.3g}' for value in profile.centres[state])}) {model.unit}"
    extras = "".join(f", {column} {means[state]:z.3g}" for column, means in profile.extras.items())
    after = ", ".join(map(str, model.states.successors[state])) or "none"
    lines = [
        [(f"State {state} of {name}", name), (f"  at {place}", "")],
        [(f"A visit lasts {profile.durations[state]:.2f} s{extras}. Next states: {after}", "")],
    ]
    tints = {state: "strong"} if target is None else {target: "notice", state: "strong"}
    shapes = [Gaussians(profile.centres[[each]], profile.spreads[[each]], tint) for each, tint in tints.items()]
    markers = [Marker(profile.centres[each], tint) for each, tint in tints.items()]
    return Selection(name, shapes=[*shapes, *markers], lines=lines)


def of_plan(model: Model, plan: "Plan") -> Selection:
    facts = f"{plan.seconds:.1f} s, {plan.length:.3g} {model.unit or 'units'}, taken by {plan.probability:.0%}"
    lines = [[("Plan  ", "strong"), *steps(plan.route)], [(facts, ""), ("  m generates its motion.", "muted")]]
    return Selection(
        None, plan.route, _way(model, plan.route, Trails([route_line(model, plan.route)], "strong")), lines
    )


def of_motion(model: Model, motion: "Motion") -> Selection:
    take = motion.take
    few = slice(None, None, len(take) // _MOST_SPREADS + 1)
    shapes: list[Shape] = [
        Spread(take.positions[few], motion.spreads[few], "accent"),
        Trails([take.positions], "strong"),
    ]
    lines = [
        [(f"Motion {take.label}  ", "strong"), *steps(motion.route)],
        [(f"{take.duration:.1f} s, within a band of two standard deviations.", ""), ("  o saves it.", "muted")],
    ]
    return Selection(None, motion.route, _way(model, motion.route, *shapes), lines, motion)


def owner(model: Model, state: int) -> str:
    """The id of a state's primitive."""
    return model.grammar.primitives[int(model.membership.primitive[state])].id


def _way(model: Model, route: Route, *shapes: Shape) -> list[Shape]:
    return [*shapes, Marker(route_line(model, route)[0], "strong", symbol="○")] if route else [*shapes]


def _neighbours(title: str, names: Sequence[str], edge: str) -> Line:
    return [(f"{title} ", "muted"), *steps(names, " "), (f" or {edge}" if names and edge else edge, "")]
