"""`aptui learn`: takes in, a model out."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.shared.inputs import model_path, refuse_overwriting, takes_from
from aptui.cli.shared.judging import ObjectOption, assignment, naming
from aptui.cli.shared.output import JsonOption, progress_bars, say, show, show_json, show_table
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

_LISTED_OUTLIERS = 20


class SpaceChoice(StrEnum):
    world = "world"
    object = "object"
    shape = "shape"


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Takes: files, folders or a project.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL.json", help="A project has its own by default.")
    ] = None,
    space: Annotated[
        SpaceChoice | None,
        typer.Option(help="world (default): where matters. object: not where a take starts. shape: nor its size."),
    ] = None,
    partial: Annotated[
        bool | None, typer.Option("--partial/--whole", help="Learn from fragments, and accept them.")
    ] = None,
    detail: Annotated[
        float | None, typer.Option(metavar="FACTOR", help="Above 1 tells closer paths apart; below 1 merges them.")
    ] = None,
    features: Annotated[
        list[str] | None,
        typer.Option("--feature", metavar="NAME", help="Also judge by velocity, acceleration or an extra column."),
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="ID", help="Do not set this take aside.")] = None,
    object_name: ObjectOption = None,
    relative_to: Annotated[
        str | None, typer.Option(metavar="OBJECT", help="Measure positions from this other object.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another learner: thesis, or package.module:name.")
    ] = None,
    parameters: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=NUMBER", help="A parameter of that learner.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Forget the ids and names in the model that is replaced.")
    ] = False,
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn the primitives of some takes, and their grammar. Labels are optional.

    Takes that too few others support are set aside and listed. When a model is replaced, its primitives keep their
    ids and the names that you gave them.

    \b
    Examples:
      aptui learn takes.csv -o model.json
      aptui learn monday.csv tuesday.csv --space object -o model.json
    """
    from aptui.core.learning.learner import LearnerSettings, learn
    from aptui.core.project.folder import Project, is_project

    project = next((Project.open(path) for path in files if is_project(path)), None)
    target = model_path(output) if output else project and project.model_path
    if not target:
        raise AptuiError("Say where to write the model, with -o MODEL.json.")
    refuse_overwriting(target, files, "model")
    if target.suffix.lower() != ".json":  # or `learn -o monday.csv tuesday.csv` would destroy a day's takes
        raise AptuiError(f"Cannot write the model to {target}. End its name with .json, as in -o model.json.")
    choices = {
        "space": space and space.value, "partial": partial, "detail": detail, "features": features, "keep": keep,
        "object": object_name, "relative_to": relative_to, "method": method,
        "parameters": parameters and dict(assignment(text, "--set", "NAME=NUMBER") for text in parameters),
    }  # fmt: skip
    settings = project.settings.learner if project else LearnerSettings()
    previous = None if fresh else _previous(target)
    takes = takes_from(files, "train", point=point, fps=fps, min_confidence=min_confidence, columns=columns)
    with naming(files), progress_bars() as progress:
        given = {name: value for name, value in choices.items() if value is not None}
        model = learn(takes, settings, learner=None, previous=previous, progress=progress, **given)
    model.save(target)
    _report(model, as_json)
    say(f"Wrote {target}.")


def _previous(path: Path) -> "Model | None":
    from aptui.core.learning.model import Model
    from aptui.core.learning.model_file import NewerModel

    try:
        return Model.load(path) if path.exists() else None
    except NewerModel as error:
        raise AptuiError(f"{error} To replace it all the same, add --fresh.") from error
    except AptuiError:
        say(f"Warning: {path} could not be read as a model, so no names are kept from it.")
        return None


def _report(model: "Model", as_json: bool) -> None:
    counts = {
        "take": model.takes,
        "state": len(model.states),
        "primitive": len(model.grammar.primitives),
        "route": len(model.routes),
    }
    if as_json:
        show_json(
            {f"{noun}s": count for noun, count in counts.items()}
            | {"outliers": [each.id for each in model.outliers], "reasons": [each.reason for each in model.outliers]}
            | {"scale": model.encoding.scale, "unit": model.unit}
        )
        return
    takes, states, primitives, routes = (counted(count, noun) for noun, count in counts.items())
    show(f"Learned {primitives} and {routes} ({states}) from {takes}.")
    if model.outliers:
        show(f"\nSet aside {counted(len(model.outliers), 'take')}, the worst first. To learn one, add --keep ID.")
        listed = model.outliers[:_LISTED_OUTLIERS]
        show_table(("id", "score", "reason"), [(each.id, f"{each.score:.2f}", each.reason) for each in listed])
        if len(listed) < len(model.outliers):
            show(f"... and {len(model.outliers) - len(listed):,} more, which --json lists.")
