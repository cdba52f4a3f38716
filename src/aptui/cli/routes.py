"""`aptui routes`: which routes exist, and names for them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.shared.inputs import check_table_output, model_from, model_path, takes_from
from aptui.cli.shared.judging import ObjectOption, ToleranceOption, assignment, naming
from aptui.cli.shared.output import JsonOption, progress_bars, say, show, show_json, show_table
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.learning.evaluation import RouteSummary
    from aptui.core.learning.model import Model


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A model, or a project.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="Count these takes, not the training takes.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="ROUTES.csv", help="Write the table.")
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--name", metavar="ROUTE=ACTION", help="Name a route, by its number or its primitives."),
    ] = None,
    renames: Annotated[
        list[str] | None, typer.Option("--rename", metavar="PRIMITIVE=NAME", help="Name a primitive.")
    ] = None,
    tolerance: ToleranceOption = 1.0,
    object_name: ObjectOption = None,
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """List each route with its count, share, median duration and typical takes.

    Names are saved in the model, and survive learning again. A named route is the action of its takes.

    \b
    Examples:
      aptui routes model.json
      aptui routes model.json --name "1=left turn" --rename "P3=on-ramp"
    """
    from aptui.core.formats.results import write_routes
    from aptui.core.learning.evaluation import summarise_routes

    check_table_output(output, [model_path(model_file), *(files or ())])
    model = model_from(model_file)
    for text in names or ():
        route, action = assignment(text, "--name", "ROUTE=ACTION")
        model = model.name_route(model.find_route(route), action)
    for text in renames or ():
        model = model.rename_primitive(*assignment(text, "--rename", "PRIMITIVE=NAME"))
    routes, total, invalid = model.routes, model.takes, len(model.outliers)
    if files:
        takes = takes_from(files, point=point, fps=fps, min_confidence=min_confidence, columns=columns)
        with naming(files), progress_bars() as progress:
            results = model.evaluate_all(model.select(takes, object_name or ""), tolerance, progress)
        routes = summarise_routes(results, model.route_names)
        total, invalid = len(results), sum(result.verdict == "invalid" for result in results)
    if output:
        write_routes(routes, model.grammar, output)
    if names or renames:
        model.save(model_path(model_file))
        say(f"Saved the names in {model_path(model_file)}.")
    if as_json:
        primitives = {primitive.id: primitive.name for primitive in model.grammar.primitives}
        listed = [summary.to_json() for summary in routes]
        show_json({"routes": listed, "takes": total, "invalid": invalid, "primitives": primitives})
        return
    _show_routes(model, routes)
    show(f"\n{counted(len(routes), 'route')} in {counted(total, 'take')}; {invalid:,} invalid.")


def _show_routes(model: "Model", routes: Sequence["RouteSummary"]) -> None:
    from aptui.core.learning.grammar import route_text

    numbers = {summary.route: str(number) for number, summary in enumerate(model.routes, 1)}
    rows = [
        (
            numbers.get(each.route, "part" if model.routes_fitting(each.route) else "new"),
            route_text(each.route),
            each.action or "-",
            each.count,
            f"{each.share:.1%}",
            f"{each.duration:.1f}",
            " ".join(each.examples),
        )
        for each in routes
    ]
    show_table(("#", "route", "action", "takes", "share", "seconds", "examples"), rows)
    show()
    show_table(("primitive", "name"), [(primitive.id, primitive.name) for primitive in model.grammar.primitives])
