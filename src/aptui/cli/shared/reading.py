"""The options of every command that reads tables. Each defaults to None, and has its namesake in `read_takes`."""

from typing import Annotated

import typer

PointOption = Annotated[
    str | None,
    typer.Option("--point", metavar="NAME", help="The marker, body part or object to read from a file with several."),
]
FpsOption = Annotated[
    float | None, typer.Option("--fps", metavar="N", help="Frames a second, for a file that has frames but no times.")
]
MinConfidenceOption = Annotated[
    float | None,
    typer.Option("--min-confidence", metavar="P", help="Drop the samples that the tracker was less sure of."),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="ROLE=COLUMN,...",
        help="Which column, by name or number, holds id, label, object, t, frame, x, y, z or confidence.",
    ),
]
