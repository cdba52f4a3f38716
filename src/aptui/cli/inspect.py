"""`aptui inspect`."""

import logging
from typing import Annotated

import typer

from aptui.cli.shared.output import JsonOption, progress_bars, show, show_json, show_table
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption


def command(
    path: Annotated[str, typer.Argument(help="A video, image folder, camera, stream, rig, table, model or project.")],
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what a video, rig, table, model or project holds, and what is wrong with it.

    \b
    aptui inspect left.mp4
    aptui inspect rig.toml --json
    """
    from aptui.core.inspection.contents import inspect

    log = logging.getLogger("aptui.core")
    log.propagate = False  # the readers' warnings are this command's result, and would be printed twice
    try:
        with progress_bars() as progress:
            found = inspect(path, progress, point=point, fps=fps, min_confidence=min_confidence, columns=columns)
    finally:
        log.propagate = True
    if as_json:
        show_json({"kind": found.kind, **found.facts, "parts": found.parts, "problems": found.problems})
        return
    show_table(("kind", found.kind), [(name.replace("_", " "), _text(value)) for name, value in found.facts.items()])
    if found.parts:
        show()
        show_table(
            [name.replace("_", " ") for name in found.parts[0]], [[*map(_text, p.values())] for p in found.parts]
        )
    show()
    for problem in found.problems:
        show(f"! {problem}")
    if not found.problems:
        show("Nothing is wrong with it.")


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return "unknown" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value) or "(none)"
