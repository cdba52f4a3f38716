"""`aptui generate`: a motion for an action, a route, or the best way between two places."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from aptui.cli.shared.inputs import check_table_output, model_from, model_path
from aptui.cli.shared.output import JsonOption, say, show_json, show_table
from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.learning.generation.motions import Motion
    from aptui.core.motion import Take

MOST_VARIATIONS = 10_000


def command(
    model: Annotated[Path, typer.Argument(help="A model file, or a project.")],
    action: Annotated[str | None, typer.Option(help="A label of the training takes, or a route's name.")] = None,
    route: Annotated[
        str | None, typer.Option(help="A route's number or name, its primitives' ids, or their names with commas.")
    ] = None,
    origin: Annotated[str | None, typer.Option("--from", help="Where to begin: X,Y[,Z] or a primitive.")] = None,
    destination: Annotated[str | None, typer.Option("--to", help="Where to end: X,Y[,Z] or a primitive.")] = None,
    by: Annotated[
        Literal["time", "length", "likelihood", "weights"] | None,
        typer.Option(help="What a planned route is best by.  [default: time]"),
    ] = None,
    weight: Annotated[
        list[str] | None, typer.Option(help="PRIMITIVE=FACTOR multiplies its cost in a plan; inf forbids it.")
    ] = None,
    reference: Annotated[str | None, typer.Option(help="X,Y[,Z] of the other object, for a relative model.")] = None,
    seconds: Annotated[float | None, typer.Option(help="The duration, instead of the learned one.")] = None,
    rate: Annotated[float, typer.Option(help="Samples a second.")] = 30.0,
    variations: Annotated[
        int, typer.Option(min=0, max=MOST_VARIATIONS, help="Draw this many random motions instead of the typical one.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="Picks the variations.")] = 0,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write the motions as takes.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Generate a smooth, timed motion that the model accepts, with its spread.

    Give an action or a route, or let aptui plan the best route. With nothing given, it is the most frequent route.

    \b
    aptui generate model.json --action pour -o pour.csv
    aptui generate model.json --route "P1 P4 P2" --variations 20 -o many.csv
    aptui generate model.json --from P1 --to 0.3,0.05,0 --by length --weight P7=inf
    """
    from aptui.core.formats.takes import write_takes
    from aptui.core.learning.generation.motions import generate
    from aptui.core.learning.generation.planning import plan
    from aptui.core.learning.grammar import route_text
    from aptui.core.text import counted

    check_table_output(output, [model_path(model)])
    learned = model_from(model)
    first, last = (_point(text) or text for text in (origin, destination))
    other = _point(reference)
    if reference is not None and other is None:
        raise AptuiError(f"The reference {reference!r} is not a point. Write it as X,Y or X,Y,Z.")
    steps = None if route is None else list(learned.find_route(route))
    if action is None and route is None and (first or last or by or weight):
        weights = dict(map(_weight, weight or ()))
        steps = list(plan(learned, first, last, by=by or "time", weights=weights, reference=other).route)
    elif by or weight or isinstance(first, str) or isinstance(last, str):
        raise AptuiError("--by, --weight and primitives as places plan a route. Leave out --action and --route.")

    start, goal = _point(origin), _point(destination)
    draw = partial(generate, learned, action, route=steps, start=start, goal=goal, reference=other, seconds=seconds)
    numbers = range(seed * MOST_VARIATIONS, seed * MOST_VARIATIONS + variations)
    motions = [draw(rate=rate, variation=number) for number in numbers] or [draw(rate=rate)]
    motions = [replace(each, take=replace(each.take, id=f"generated-{n}")) for n, each in enumerate(motions, 1)]
    takes, way = [motion.with_spread() for motion in motions], motions[0].route
    if output:
        write_takes(takes, output)
    usual = sum(take.duration for take in takes) / len(takes)
    say(f"Generated {counted(len(takes), 'motion')} of about {usual:.1f} s along {route_text(way)}.")
    if not (learned.partial or learned.grammar.allows(way)):
        say("The route lacks a legal start or end, so this is only part of a take.")
    if output:
        say(f"Wrote {output}.")
    if as_json:
        show_json({"motions": [_to_json(motion) for motion in motions]})
    elif not output:
        header = ["id", "t", *"xyz"[: learned.dimensions], *takes[0].extras]
        show_table(header, (row for take in takes for row in _rows(take)))


def _rows(take: "Take") -> Iterator[list[str]]:
    for values in zip(take.times, *take.positions.T, *take.extras.values(), strict=True):
        yield [take.id, *(f"{value:z.5f}" for value in values)]


def _point(text: str | None) -> list[float] | None:
    """The numbers in a text such as "0.1,0.2", or None if it is anything else."""
    try:
        return [float(part) for part in text.split(",")] if text and "," in text else None
    except ValueError:
        return None


def _weight(text: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    try:
        return name, float(factor)
    except ValueError as error:
        raise AptuiError(f"The weight {text!r} has no number. Write it as P3=2.5, or P3=inf.") from error


def _to_json(motion: "Motion") -> dict[str, Any]:
    from aptui.core.learning.grammar import route_text

    take = motion.take
    return {
        "id": take.id,
        "action": take.label or None,
        "route": route_text(motion.route),
        "unit": take.unit or None,
        "times": take.times.tolist(),
        "positions": take.positions.tolist(),
        "spreads": motion.spreads.tolist(),
        "extras": {name: column.tolist() for name, column in take.extras.items()},
    }
