"""`aptui takes`: list and sort out a project's takes."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from aptui.cli.shared.output import JsonOption, say, show_json, show_table
from aptui.core.errors import AptuiError

_HEADER = ("id", "label", "object", "seconds", "use", "origin", "note")


def command(
    folder: Annotated[Path, typer.Argument(metavar="PROJECT")],
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID...]", help="The takes to show or change.")] = None,
    use: Annotated[
        Literal["train", "test", "aside"] | None, typer.Option(help="Mark them, or bring back takes set aside.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Give them this action.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last change to the takes.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List a project's takes, label them, or bring back those set aside.

    \b
    Examples:
      aptui takes pouring
      aptui takes pouring 4 7 --use train --label pour
    """
    from aptui.core.project.folder import Project

    project = Project.open(folder)
    keys = {entry.take.id: entry.key for entry in project.takes.entries()}
    if missing := [name for name in ids or () if name not in keys]:
        raise AptuiError(f"The project {folder} has no take {missing[0]}. 'aptui takes {folder}' lists them.")
    chosen, editing = [keys[name] for name in ids or ()], use is not None or label is not None
    if editing and not chosen:
        raise AptuiError("Say which takes to change, by their ids.")
    if editing and undo:
        raise AptuiError("Either change takes or undo a change, not both at once.")
    if editing or undo:
        with project.writing(), project.takes.transaction():
            undone = project.takes.undo() if undo else None
            if use:
                project.takes.mark(chosen, use)
            if label is not None:
                project.takes.label(chosen, label)
        if undo:
            say(f"Undid: {undone or 'nothing'}.")
    wanted = set(ids or ())
    rows = [
        (take.id, take.label, take.object, round(take.duration, 2), entry.use, take.origin, entry.note)
        for entry in project.takes.entries()
        if (take := entry.take) is not None and (not ids or take.id in wanted)
    ]
    project.takes.close()
    if as_json:
        show_json({"takes": [dict(zip(_HEADER, row, strict=True)) for row in rows]})
    else:
        show_table(_HEADER, rows)
