"""`aptui evaluate`: a verdict for each take."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.shared.inputs import check_table_output, model_from, model_path, takes_from
from aptui.cli.shared.judging import ObjectOption, ToleranceOption, naming
from aptui.cli.shared.output import JsonOption, progress_bars, say, show, show_json, show_table
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.learning.evaluation import Confusion, Evaluation
    from aptui.core.learning.timeline.episodes import Episode

_UNCUT = 3  # times the longest route's duration
_HEADER = ("id", "verdict", "action", "score", "route", "reason")


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A model, or a project.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Takes. A project has its own by default.")
    ] = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="The files are uncut tracks: find the actions in them.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.csv", help="Write the verdicts.")
    ] = None,
    segments: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each take's primitives.")] = None,
    states: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each take's path of states.")] = None,
    tolerance: ToleranceOption = 1.0,
    object_name: ObjectOption = None,
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge takes: known (a learned route), new (legal, but never shown) or invalid (with the reason).

    A score above 1 is invalid. If the takes have labels, a confusion table follows.

    \b
    Examples:
      aptui evaluate model.json today.csv
      aptui evaluate model.json today.csv --tolerance 1.5 -o verdicts.csv
      aptui evaluate model.json tracks.csv --continuous
    """
    from aptui.core.formats.results import write_segments, write_state_paths, write_verdicts
    from aptui.core.learning.timeline.episodes import timeline

    _check_outputs([path for path in (output, segments, states) if path], [model_path(model_file), *(files or ())])
    model = model_from(model_file)
    if not files and not model_file.is_dir():
        raise AptuiError(f"Name the takes to judge: aptui evaluate {model_file} TAKES.csv")
    takes = takes_from(
        files or [model_file], "test", point=point, fps=fps, min_confidence=min_confidence, columns=columns
    )
    with naming(files or [model_file]), progress_bars() as progress:
        takes = model.select(takes, object_name or "")
        episodes = [each for take in takes for each in timeline(model, take, tolerance, progress)] if continuous else []
        results = (
            [each.evaluation for each in episodes] if continuous else model.evaluate_all(takes, tolerance, progress)
        )
    if output:
        write_verdicts(results, output)
    if segments:
        write_segments(results, model.grammar, segments)
    if states:
        write_state_paths(results, states)
    if continuous:
        _show_timeline(episodes, as_json)
        return
    _show_verdicts(results, as_json)
    usual = max((route.duration for route in model.routes), default=math.inf)
    if all(r.verdict == "invalid" and t.duration > _UNCUT * usual for t, r in zip(takes, results, strict=True)):
        say("This lasts far longer than the learned takes. If it is an uncut track, add --continuous.")
    learned = {*(model.namer.actions if model.namer else ()), *model.route_names.values()}
    if learned and (unknown := sorted({result.label for result in results} - learned - {""})):
        say(f"The model never learned {counted(len(unknown), 'label')}, so it cannot give: {', '.join(unknown[:5])}.")


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise AptuiError("Two of -o, --segments and --states name the same file. Give each its own.")
    for path in outputs:
        check_table_output(path, inputs)


def _show_timeline(episodes: Sequence["Episode"], as_json: bool) -> None:
    if as_json:
        show_json({"results": [episode.to_json() for episode in episodes]})
        return
    rows = [(f"{each.start:.2f}", f"{each.end:.2f}", *_cells(each.evaluation, each.action)) for each in episodes]
    show_table(("start", "end", *_HEADER), rows)
    _show_tally([episode.evaluation for episode in episodes], "episode")


def _show_verdicts(results: Sequence["Evaluation"], as_json: bool) -> None:
    from aptui.core.learning.evaluation import confusion

    table = confusion(results)
    if as_json:
        named = table and {"labels": table.labels, "actions": table.actions, "counts": table.counts.tolist()}
        show_json({"results": [result.to_json() for result in results], "confusion": named})
        return
    show_table(_HEADER, [_cells(result, result.action) for result in results])
    _show_tally(results, "take")
    if table:
        _show_confusion(table)


def _cells(result: "Evaluation", action: str | None) -> tuple[str, ...]:
    from aptui.core.learning.grammar import route_text

    reason = result.reason if result.fault else ""
    return result.id, result.verdict, action or "-", f"{result.score:.2f}", route_text(result.route), reason


def _show_tally(results: Sequence["Evaluation"], noun: str) -> None:
    tally = Counter[str](result.verdict for result in results)
    counts = ", ".join(f"{tally[verdict]:,} {verdict}" for verdict in ("known", "new", "invalid"))
    show(f"\n{counted(len(results), noun)}: {counts}.")


def _show_confusion(table: "Confusion") -> None:
    """Columns are numbered like the rows, so that long labels do not make the table wide."""
    show(f"Named {table.correct:,} of {table.total:,} as labelled ({table.correct / table.total:.1%}).\n")
    others = table.actions[len(table.labels) :]
    rows = [
        (number, label, *(count or "." for count in counts))
        for number, (label, counts) in enumerate(zip(table.labels, table.counts.tolist(), strict=True), 1)
    ]
    show_table(("", "label \\ named", *map(str, range(1, len(table.labels) + 1)), *others), rows)
