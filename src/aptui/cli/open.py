"""`aptui open`: the app."""

from pathlib import Path
from typing import Annotated

import typer

from aptui.cli.shared.output import AsciiOption


def command(
    project: Annotated[
        Path, typer.Argument(help="A project folder. If it holds none yet, the app offers one.")
    ] = Path(),
    ascii_only: AsciiOption = False,
) -> None:
    """Open the app on a project. Plain `aptui` does the same for the present folder.

    \b
    Example:
      aptui open pouring
    """
    from aptui.app import run_app

    run_app(project, ascii_only)
