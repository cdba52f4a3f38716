"""`aptui plot`: figures for a paper."""

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.shared.inputs import model_from, refuse_overwriting, takes_from
from aptui.cli.shared.judging import ObjectOption
from aptui.cli.shared.output import progress_bars, show
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.formats.figures.still import Still
    from aptui.core.learning.model import Model


class Kind(StrEnum):
    TAKES = "takes"
    GRAPH = "graph"
    MATRIX = "matrix"
    STATES = "states"
    CONFUSION = "confusion"


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A model, or a project.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The figure: .png, .svg or .pdf.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="Takes. A project has its own by default.")
    ] = None,
    kind: Annotated[Kind, typer.Option(help="What to draw.")] = Kind.TAKES,
    over: Annotated[
        str | None, typer.Option(metavar="VIDEO", help="Draw the takes over a frame of this video, or this picture.")
    ] = None,
    frame: Annotated[int, typer.Option(min=0, metavar="N", help="That frame, from 0.")] = 0,
    calibration: Annotated[
        Path | None, typer.Option(metavar="RIG", help="The calibration, if the takes are not in the video's pixels.")
    ] = None,
    camera: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Which of the rig's cameras or the project's sources, from 1."),
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Draw on axes, even if the project has a video.")] = False,
    y_down: Annotated[
        bool | None, typer.Option("--y-down/--y-up", help="Which way y points. By default, down for pixels.")
    ] = None,
    object_name: ObjectOption = None,
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
) -> None:
    """Draw a figure as PNG, SVG or PDF.

    \b
    takes      takes coloured by primitive, or with no takes the primitives alone
    graph      the grammar
    matrix     the probability that one primitive follows another
    states     the same for the states
    confusion  labels against named actions

    \b
    Examples:
      aptui plot model.json takes.csv --over left.mp4 --calibration rig.toml -o takes.png
      aptui plot model.json --kind graph -o grammar.pdf
    """
    from aptui.core.formats.figures.canvas import check_figure
    from aptui.core.formats.figures.takes import plot_takes

    check_figure(output)
    refuse_overwriting(output, [model_file, over, *(files or ())])
    model = model_from(model_file)
    if kind not in (Kind.TAKES, Kind.CONFUSION):
        _plot_model(model, kind, output)
        show(f"Wrote {output}.")
        return

    reading = {"point": point, "fps": fps, "min_confidence": min_confidence, "columns": columns}
    paths = files or ([model_file] if model_file.is_dir() else [])
    takes = takes_from(paths, "all" if kind is Kind.TAKES else "test", **reading)
    takes = model.select(takes, object_name or "") if takes else []
    if kind is Kind.TAKES:
        still = None if plain else _still(model_file, over, calibration, camera and camera - 1, frame)
        plot_takes(model, takes, output, still=still, y_down=y_down)
    else:
        from aptui.core.formats.figures.matrices import plot_confusion
        from aptui.core.learning.evaluation import confusion

        with progress_bars() as progress:
            table = confusion(model.evaluate_all(takes, progress=progress))
        if table is None:
            raise AptuiError(
                f"Cannot draw {output} without labels. Give labelled takes, and a model learned with some."
            )
        plot_confusion(table, output)
    show(f"Wrote {output}.")


def _plot_model(model: "Model", kind: Kind, output: Path) -> None:
    from aptui.core.formats.figures.graph import plot_grammar
    from aptui.core.formats.figures.matrices import plot_state_transitions, plot_transitions

    if kind is Kind.STATES:
        plot_state_transitions(model, output)
    else:
        (plot_grammar if kind is Kind.GRAPH else plot_transitions)(model.grammar, output)


def _still(
    model_file: Path, over: str | None, calibration: Path | None, camera: int | None, frame: int
) -> "Still | None":
    """A frame of the video named, or else of the project's source if that is a recording."""
    from aptui.core.project.folder import Project, is_project

    project = Project.open(model_file) if is_project(model_file) else None
    if project is None and over is None:
        return None

    from aptui.core.capture.sources import open_source
    from aptui.core.formats.figures.still import still_of
    from aptui.core.formats.rigs.files import read_rig

    rig = read_rig(calibration) if calibration else project.rig if project else None
    if over is not None:
        source = open_source(over)
    else:
        assert project is not None
        sources = project.settings.sources
        if camera is not None and camera >= len(sources):
            raise AptuiError(f"The project {model_file} has no source {camera + 1}. Name a video with --over.")
        if not sources or sources[camera or 0].live or not (project.folder / sources[camera or 0].location).exists():
            return None
        source = project.open_source(sources[camera or 0])
    with closing(source):
        return still_of(source, rig, camera, frame)
