"""`aptui evaluate`: a verdict for each take."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.inputs import model_from, takes_from
from aptui.cli.judging import ObjectOption, ToleranceOption
from aptui.cli.output import JsonOption, progress_bars, show, show_json, show_table
from aptui.cli.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.learning.evaluation import Confusion, Evaluation


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A model, or a project.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Takes. A project has its own by default.")
    ] = None,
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
    """
    from aptui.core.learning.evaluation import confusion

    model = model_from(model_file)
    if not files and not model_file.is_dir():
        raise AptuiError(f"Name the takes to judge: aptui evaluate {model_file} TAKES.csv")
    reading = {"point": point, "fps": fps, "min_confidence": min_confidence, "columns": columns}
    takes = model.select(takes_from(files or [model_file], "test", **reading), object_name or "")
    with progress_bars() as progress:
        results = model.evaluate_all(takes, tolerance, progress)
    table = confusion(results)
    if as_json:
        named = table and {"labels": table.labels, "actions": table.actions, "counts": table.counts.tolist()}
        show_json({"results": [result.to_json() for result in results], "confusion": named})
        return
    _show_verdicts(results)
    if table:
        _show_confusion(table)


def _show_verdicts(results: Sequence["Evaluation"]) -> None:
    from aptui.core.learning.grammar import route_text

    rows = [
        (r.id, r.verdict, r.action or "-", f"{r.score:.2f}", route_text(r.route), r.reason if r.fault else "")
        for r in results
    ]
    show_table(("id", "verdict", "action", "score", "route", "reason"), rows)
    tally = Counter(result.verdict for result in results)
    show(
        f"\n{counted(len(results), 'take')}: {tally['known']:,} known, {tally['new']:,} new, {tally['invalid']:,} invalid."
    )


def _show_confusion(table: "Confusion") -> None:
    """Columns are numbered like the rows, so that long labels do not make the table wide."""
    show(f"Named {table.correct:,} of {table.total:,} as labelled ({table.correct / table.total:.1%}).\n")
    others = table.actions[len(table.labels) :]
    rows = [
        (number, label, *(count or "." for count in counts))
        for number, (label, counts) in enumerate(zip(table.labels, table.counts.tolist(), strict=True), 1)
    ]
    show_table(("", "label \\ named", *map(str, range(1, len(table.labels) + 1)), *others), rows)
