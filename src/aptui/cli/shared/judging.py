"""What `learn`, `evaluate` and `routes` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from aptui.core.errors import AptuiError

ObjectOption = Annotated[
    str | None, typer.Option("--object", metavar="NAME", help="Whose takes to use, if there are several objects.")
]
ToleranceOption = Annotated[
    float, typer.Option("--tolerance", metavar="FACTOR", help="Above 1 is more lenient, and below 1 stricter.")
]


@contextmanager
def naming(paths: Sequence[Path]) -> Iterator[None]:
    """Put the files' names in front of a complaint about the takes in them, which the library knows only by id."""
    try:
        yield
    except AptuiError as error:
        raise AptuiError(f"{', '.join(map(str, paths))}: {error}") from error


def assignment(text: str, option: str, form: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise AptuiError(f"Cannot read {option} {text!r}. Write it as {form}.")
    return name.strip(), value.strip()
