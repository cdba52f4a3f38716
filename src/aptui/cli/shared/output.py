"""How commands speak: results on standard output, everything else on standard error."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from aptui.core.progress import Progress, silent
from aptui.core.text import printable

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
AsciiOption = Annotated[bool, typer.Option("--ascii", help="Draw with ASCII characters only.")]


def show(text: str = "") -> None:
    """Print a result."""
    sys.stdout.write("".join(f"{printable(line)}\n" for line in text.split("\n")))


def show_json(result: object) -> None:
    sys.stdout.write(json.dumps(result, allow_nan=False) + "\n")
    sys.stdout.flush()


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns that are never wrapped or cut, so that they can be piped."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())


def say(message: str) -> None:
    """Print a notice, warning or error."""
    sys.stderr.write(f"{printable(message)}\n")


class NoticeHandler(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A progress callback that draws one bar a stage, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return

    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("{task.description}", markup=False), *progress.Progress.get_default_columns()[1:])
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def report(stage: str, done: float, total: float | None) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(printable(stage))
            bars.update(tasks[stage], completed=done, total=total)

        yield report
