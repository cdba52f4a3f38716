"""Writing CSV files that are exact for programs and harmless in spreadsheets."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, written_whole
from aptui.core.motion import Take, Track

if TYPE_CHECKING:
    import polars as pl

Column = NDArray[Any] | str
"""A value for each row, or one text for all of them."""

BATCH_ROWS = 500_000
"""Rows gathered before they are written, which bounds the memory that writing takes."""

_TEXTS = ("object", "origin", "unit")

# Reading trims the space round a cell, so the guard also protects text that starts or ends with some.
_NEEDS_GUARD = re.compile(r"\A[=+\-@'\s]|\s\Z")


def guarded(text: str) -> str:
    """Text behind a `'` if a spreadsheet would take it for a formula."""
    return f"'{text}" if _NEEDS_GUARD.search(text) else text


def unguarded(cell: str) -> str:
    """The text that a cell stands for."""
    return cell[1:] if cell.startswith("'") else cell.strip()


def write_rows(path: AnyPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a small table row by row. None is an empty cell."""
    with written_whole(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for row in chain([header], rows):
            writer.writerow([guarded(cell) if isinstance(cell, str) else cell for cell in row])


def motion_columns(
    path: AnyPath, motions: Sequence[Take] | Sequence[Track], before: Sequence[str], after: Sequence[str]
) -> tuple[list[str], Callable[[Take | Track], dict[str, Column]]]:
    """The header for takes or tracks, whose axes stand between two groups of names, and each one's common columns."""
    if len(dimensions := {motion.positions.shape[1] for motion in motions} or {3}) > 1:
        raise AptuiError(f"Cannot write {path}: some motions are 2D and some 3D. Write them to separate files.")
    axes = "xyz"[: dimensions.pop()]
    texts = [name for name in _TEXTS if name in before or any(getattr(motion, name) for motion in motions)]
    extras = {name: name for motion in motions for name in motion.extras}
    for name in extras.keys() & {*before, *after, *"xyz", *_TEXTS}:
        extras[name] = f"extra_{name}"

    def columns(motion: Take | Track) -> dict[str, Column]:
        missing = np.broadcast_to(np.nan, len(motion)) if len(motion.extras) < len(extras) else ""
        return {
            "t": motion.times,
            **dict(zip(axes, motion.positions.T, strict=True)),
            **{column: motion.extras.get(name, missing) for name, column in extras.items()},
            **{name: getattr(motion, name) for name in texts},
        }

    return list(dict.fromkeys([*before, *axes, *after, *extras.values(), *texts])), columns


def write_blocks(path: AnyPath, header: Sequence[str], blocks: Iterable[tuple[int, Mapping[str, Column]]]) -> None:
    """Write a large table from blocks, each a number of rows and their columns. NaN is an empty cell."""
    with written_whole(path) as scratch, scratch.open("wb") as file:
        batch: list[tuple[int, Mapping[str, Column]]] = []
        rows = 0
        for block in blocks:
            if rows >= BATCH_ROWS:
                _frame(header, batch).write_csv(file, include_header=not file.tell())
                batch, rows = [], 0
            batch.append(block)
            rows += block[0]
        _frame(header, batch).write_csv(file, include_header=not file.tell())


def _frame(header: Sequence[str], blocks: Sequence[tuple[int, Mapping[str, Column]]]) -> "pl.DataFrame":
    import polars as pl

    block_of_row = np.repeat(np.arange(len(blocks)), [count for count, _ in blocks])
    series = []
    for name in header:
        parts = [columns[name] for _, columns in blocks]
        texts = [guarded(part) or None for part in parts if isinstance(part, str)]
        if len(texts) == len(parts):
            series.append(pl.Series(guarded(name), texts, pl.String).gather(block_of_row))
        else:
            series.append(pl.Series(guarded(name), np.concatenate(parts), nan_to_null=True))
    return pl.DataFrame(series)
