"""Generating smooth, timed motions that the model accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.learning.encoding import position_columns
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.generation.planning import as_point, reference_point
from aptui.core.learning.generation.routes import sketch_route
from aptui.core.learning.generation.sketches import Sketch
from aptui.core.learning.grammar import Route, route_text
from aptui.core.learning.model import Model
from aptui.core.motion import DERIVED_COLUMNS, Take

MOST_SAMPLES = 1_000_000
MOST_ROUTES = 20  # Of one action, tried in turn if its mean will not do.
WAVES = np.array(
    [0.7, 0.5, 0.4, 0.3, 0.1]
)  # Of a variation, from a plain shift to two ripples; their squares sum to 1.
BOLDNESS = (1.0, 1.0, 0.7, 0.5, 0.3, 0.1)  # A variation that the model rejects is drawn again, ever closer to the mean.
_SPREAD_COLUMNS = ("sd_x", "sd_y", "sd_z")


@dataclass(frozen=True, eq=False)
class Motion:
    """A generated `take`, the covariance `spreads` (n, D, D) of the training takes about it, and its `route`."""

    take: Take
    spreads: Floats
    route: Route

    def with_spread(self) -> Take:
        """The take, with the standard deviation along each axis as the columns sd_x, sd_y and so on."""
        deviations = np.sqrt(np.diagonal(self.spreads, axis1=1, axis2=2).clip(0))
        columns = dict(zip(_SPREAD_COLUMNS, deviations.T, strict=False))
        return replace(self.take, extras={**self.take.extras, **columns})


def generate(
    model: Model,
    action: str | None = None,
    *,
    route: Sequence[str] | None = None,
    start: ArrayLike | None = None,
    goal: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    seconds: float | None = None,
    rate: float = 30.0,
    variation: int | None = None,
) -> Motion:
    """The typical motion for an action or a route (ids or names of primitives), by default the most frequent route.

    A route given as one text is read by `Model.find_route`.

    It is bent to begin at `start` and end at `goal`, or simply moved there if the model's space allows. For a relative
    model, `reference` is where the other object stands, by default at the origin. `seconds` replaces the learned
    duration, and `rate` is in samples a second. `variation` seeds a random departure within the takes' spread.

    Raises `AptuiError` rather than give a motion that the model rejects. The exception is a route that lacks a legal
    start or end: it gives that part of a motion.
    """
    if action is not None and route is not None:
        raise AptuiError("Both an action and a route were given. Give one of them.")
    if not all(0 < value < np.inf for value in (rate, 1 if seconds is None else seconds)) or (variation or 0) < 0:
        raise AptuiError("The rate and the duration must be positive, and a variation's number 0 or more.")
    wanted = () if action is not None else _checked_route(model, route)
    first, last = (None if point is None else as_point(model, point) for point in (start, goal))
    request = _Request(model, action, wanted, first, last, reference_point(model, reference), seconds, rate)

    attempts = []
    for sketch in request.sketches():
        motion, verdict = request.draw(sketch)
        attempts.append((request.shortfall(verdict), sketch, motion, verdict))
        if attempts[-1][0] == 0:
            break
    shortfall, sketch, motion, verdict = min(attempts, key=lambda attempt: attempt[0])
    if verdict and verdict.verdict == "invalid":
        raise AptuiError(
            f"The model would reject the motion for {action or route_text(wanted)}: it {verdict.reason}. "
            "Keep the start, goal and duration near those of the training takes, and the rate high enough."
        )
    if variation is not None:
        rng = np.random.default_rng(variation)
        for boldness in BOLDNESS:
            varied, verdict = request.draw(_varied(sketch, boldness, rng))
            if request.shortfall(verdict) <= shortfall:
                return varied
    return motion


@dataclass(frozen=True, eq=False)
class _Request:
    model: Model
    action: str | None
    route: Route
    start: Floats | None
    goal: Floats | None
    reference: Floats
    seconds: float | None
    rate: float

    def sketches(self) -> Iterator[Sketch]:
        """What might do, the most faithful first. The mean of two ways round an obstacle, say, will not."""
        model, action = self.model, self.action
        if action is None:
            owner = next((each.action for each in model.routes if each.route == self.route), None)
            if owner and owner in model.sketches:
                yield model.sketches[owner]
            yield sketch_route(model, self.route)
            return
        counts = {
            each.route: each.count if each.name == action else each.labels.get(action, 0) for each in model.routes
        }
        routes = [route for route in sorted(counts, key=lambda route: -counts[route])[:MOST_ROUTES] if counts[route]]
        if action in model.sketches:
            yield model.sketches[action]
            _, nearest = self.draw(model.sketches[action])
            routes = [nearest.route, *routes] if nearest and nearest.route else routes
        elif not routes:
            known = sorted({*model.sketches, *(each.action for each in model.routes if each.action)})
            remedy = f"Choose one of {', '.join(known)}" if known else "It was learned without labels, so give a route"
            raise AptuiError(f"The model has no action {action!r}. {remedy}.")
        yield from (sketch_route(model, route) for route in routes)

    def draw(self, sketch: Sketch) -> tuple[Motion, Evaluation | None]:
        """The motion, and the model's evaluation of it unless it is only part of one."""
        model = self.model
        take, spreads = _sampled(self._placed(sketch), self.seconds or float(sketch.times[-1]), self.rate)
        columns = position_columns(model.relative_to, model.dimensions) if model.relative_to else []
        standing = {name: np.full(len(take), place) for name, place in zip(columns, self.reference, strict=False)}
        stale = {*DERIVED_COLUMNS, *_SPREAD_COLUMNS} - set(model.encoding.columns)
        extras = {name: column for name, column in take.extras.items() if name not in stale}
        take = replace(take, object=model.object, unit=model.unit, extras={**extras, **standing})
        if self.route and not (model.partial or model.grammar.allows(self.route)):
            return Motion(take, spreads, self.route), None
        verdict = model.evaluate(take)
        label = self.action or (verdict.action if verdict.verdict == "known" else None)
        return Motion(replace(take, label=label or ""), spreads, self.route or verdict.route), verdict

    def shortfall(self, verdict: Evaluation | None) -> float:
        """0 for what was asked, 1 for a legal motion that the model takes for another, and more for an invalid one."""
        if verdict is None:
            return 0
        if verdict.verdict == "invalid":
            return 1 + verdict.score
        return verdict.route != self.route if self.route else verdict.action != self.action

    def _placed(self, sketch: Sketch) -> Sketch:
        start, goal, space = self.start, self.goal, self.model.space
        positions, size = sketch.positions, 1.0
        reach = np.linalg.norm(positions[-1] - positions[0])
        if space == "shape" and start is not None and goal is not None and reach > self.model.encoding.scale:
            size = float(np.linalg.norm(goal - start) / reach)
        positions = positions * size + self.reference
        shifts = [None if point is None else point - positions[end] for point, end in ((start, 0), (goal, -1))]
        # In world space an end that was not given stays where it is. Elsewhere it moves with the other.
        free = next((shift for shift in shifts if shift is not None and space != "world"), 0 * self.reference)
        before, after = (free if shift is None else shift for shift in shifts)
        blend = (sketch.progress**2 * (3 - 2 * sketch.progress))[:, None]
        return replace(
            sketch, positions=positions + before + blend * (after - before), spreads=sketch.spreads * size**2
        )


def _checked_route(model: Model, steps: Sequence[str] | None) -> Route:
    if steps is None and model.routes:
        return model.routes[0].route
    named = model.find_route(steps) if isinstance(steps, str) else steps or ()
    route = tuple(model.grammar.find(step).id for step in named)
    if not route:
        raise AptuiError("The route is empty. Name its primitives in order; `aptui graph` shows them.")
    for before, after in pairwise(route):
        if (before, after) not in model.grammar.edges:
            allowed = " or ".join(model.grammar.successors(before)) or "nothing"
            raise AptuiError(f"{after} cannot follow {before}, which is followed by {allowed}. Change the route.")
    return route


def _varied(sketch: Sketch, boldness: float, rng: np.random.Generator) -> Sketch:
    """Slow waves along the path, as large as the spread, and another tempo. A stop stays still."""
    angles = np.pi * np.outer(sketch.progress, np.arange(len(WAVES)))
    waves = np.hstack([np.cos(angles), np.sin(angles)]) * np.tile(WAVES, 2)
    noise = waves @ rng.normal(size=(waves.shape[1], sketch.positions.shape[1]))
    variances, axes = np.linalg.eigh(sketch.spreads)
    offsets = np.einsum("nij,nj,nkj,nk->ni", axes, np.sqrt(variances.clip(0)), axes, noise)
    tempo = np.exp(boldness * sketch.tempo * rng.normal())
    return replace(sketch, times=sketch.times * tempo, positions=sketch.positions + boldness * offsets)


def _sampled(sketch: Sketch, seconds: float, rate: float) -> tuple[Take, Floats]:
    """Even samples of the cubic B-spline of a sketch, and their spreads. It neither overshoots nor creeps in a stop."""
    from scipy.interpolate import BSpline

    if seconds * rate > MOST_SAMPLES:
        raise AptuiError(
            f"{seconds:g} s at {rate:g} samples a second is over {MOST_SAMPLES:,} samples. Lower the rate."
        )
    count, size = sketch.positions.shape
    controls = np.column_stack(
        [sketch.times, sketch.positions, sketch.spreads.reshape(count, -1), *sketch.extras.values()]
    )
    # A mirrored point at each end makes the curve begin and end exactly on the sketch.
    spline = BSpline(np.arange(-3, count + 3), np.pad(controls, ((1, 1), (0, 0)), "reflect", reflect_type="odd"), 3)
    times, dense = np.arange(max(round(seconds * rate), 1) + 1) / rate, np.linspace(0, count - 1, 64 * count)
    rows = spline(np.interp(times * sketch.times[-1] / times[-1], spline(dense)[:, 0], dense))
    _, positions, spreads, columns = np.split(rows, np.cumsum([1, size, size**2]), axis=1)
    take = Take("generated", times, positions.copy(), extras=dict(zip(sketch.extras, columns.T.copy(), strict=True)))
    return take, spreads.reshape(-1, size, size)
