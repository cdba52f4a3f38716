"""What `learn`, `evaluate` and `routes` share."""

from typing import Annotated

import typer

from aptui.core.errors import AptuiError

ObjectOption = Annotated[
    str | None, typer.Option("--object", metavar="NAME", help="Whose takes to use, if there are several objects.")
]
ToleranceOption = Annotated[
    float, typer.Option("--tolerance", metavar="FACTOR", help="Above 1 is more lenient, and below 1 stricter.")
]


def assignment(text: str, option: str, form: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise AptuiError(f"Cannot read {option} {text!r}. Write it as {form}.")
    return name.strip(), value.strip()
