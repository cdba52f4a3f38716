"""The cells of a table as arrays.

The standard library reads small tables, and defines what every cell means. Polars, which is slow to import and
fast to run, reads each block of a large table that is entirely regular, and leaves the others to the standard library.
"""

import csv
import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.formats.csv_writing import unguarded
from aptui.core.formats.reading.numerals import AmbiguousNumber, decimal_mark, parse_number, parse_time
from aptui.core.formats.reading.table import Table, records
from aptui.core.progress import Progress

log = logging.getLogger(__name__)

SMALL_TABLE = 3_000_000
"""Bytes. Below this, reading a table takes less time than importing Polars."""

BLOCK_BYTES = 1 << 22
FIRST_BLOCK_BYTES = 1 << 15  # Enough to find the extra columns that hold text, before Polars trips on them.

_DOTTED = re.compile(rb"\.\d{3}\b")

Codes = NDArray[np.int32]
Block = dict[int, NDArray[Any]]


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by index. One of `extras` is left out if it holds text; one of `numbers` is an error."""

    first_line: int
    names: Sequence[str]
    numbers: frozenset[int]
    texts: frozenset[int]
    extras: frozenset[int]
    time: int | None


@dataclass(frozen=True)
class Texts:
    """A column of text, as an index into `values` for each row. The value at index 0 is the empty text."""

    codes: Codes
    values: list[str]


@dataclass(frozen=True)
class Cells:
    """Columns of equal length, by index. A missing number is NaN."""

    numbers: Mapping[int, Floats]
    texts: Mapping[int, Texts]


def read_cells(table: Table, wanted: Wanted, progress: Progress) -> Cells:
    """Read the wanted columns. Blank lines, comments and repeats of the header are passed over."""
    reader = _Reader(table, wanted)
    blocks: list[Block] = []
    done = 0
    for line, content, remaining in table.blocks(wanted.first_line, chain([FIRST_BLOCK_BYTES], repeat(BLOCK_BYTES))):
        done += len(content)
        large = done + remaining > SMALL_TABLE
        quick = reader.quickly(content) if large and blocks else None
        blocks.append(quick or reader.carefully(content, line))
        if large:
            progress(f"Reading {table.path.name}", done, done + remaining)

    def joined(column: int) -> NDArray[Any]:
        return np.concatenate([block.pop(column) for block in blocks])

    return Cells(
        {column: joined(column) for column in sorted(reader.numbers)},
        {
            column: Texts(joined(~column), [text for _, text in known.values()])
            for column, known in reader.known.items()
        },
    )


def _is_regular(content: bytes, separator: str, mark: str) -> bool:
    """Whether a block is free of what the two readers take differently: stray quotes, padding and mixed marks."""

    if separator == " " and (b"  " in content or b"\n " in content):
        return False
    if mark == "," and b"." in content and _DOTTED.search(content):
        return False
    data = np.frombuffer(content, np.uint8)
    if b"\r" in content and (data[1:][data[:-1] == ord("\r")] != ord("\n")).any():
        return False
    if b'"' not in content:
        return True
    quotes = np.flatnonzero(data == ord('"'))
    beside = np.concatenate([data[quotes[::2] - 1], data.take(quotes[1::2] + 1, mode="clip")])
    return len(quotes) % 2 == 0 and bool(np.isin(beside, list(f'"\r\n{separator}'.encode())).all())


@dataclass
class _Reader:
    """Reads blocks. A block holds numbers under their column's index, and the codes of texts under ~index."""

    table: Table
    wanted: Wanted
    numbers: set[int] = field(init=False)
    known: dict[int, dict[str, tuple[int, str]]] = field(init=False)
    mark: str = field(init=False)

    def __post_init__(self) -> None:
        self.numbers = {*self.wanted.numbers, *self.wanted.extras}
        self.known = {column: {"": (0, "")} for column in self.wanted.texts}
        body = [row for row in self.table.head if row.line >= self.wanted.first_line]
        self.mark = decimal_mark((row.cell(n) for row in body for n in self.wanted.numbers), self.table.separator)

    def quickly(self, content: bytes) -> Block | None:
        """The block as Polars reads it, or None if anything in it is irregular."""
        import polars as pl

        separator, width = self.table.separator, len(self.wanted.names)
        # One column more than the header has shows up rows that are too long.
        schema = {str(n): pl.Float64 if n in self.numbers else pl.String for n in range(width + 1)}
        content = separator.join(schema).encode() + b"\n" + content
        if self.numbers & set(self.known) or not _is_regular(content, separator, self.mark):
            return None
        try:
            frame = pl.read_csv(
                content,
                separator=separator,
                schema=schema,
                decimal_comma=self.mark == "," != separator,
            )
        except pl.exceptions.PolarsError:
            return None
        blank = frame.select(pl.all_horizontal(pl.col(str(n)).is_null() for n in self.wanted.numbers).any()).item()
        if blank or frame[str(width)].null_count() < frame.height:
            return None
        block: Block = {column: frame[str(column)].to_numpy() for column in self.numbers}
        for column in self.known:
            lengths, values = frame[str(column)].fill_null("").rle().struct.unnest()
            distinct = values.unique(maintain_order=True)
            codes = self._coded(column, distinct.to_list())[values.cast(pl.Enum(distinct)).to_physical().to_numpy()]
            block[~column] = np.repeat(codes, lengths.to_numpy())
        return block

    def carefully(self, content: bytes, first_line: int) -> Block:
        lines, rows = self._rows(content, first_line)
        block: Block = {~column: self._coded(column, [row[column] for row in rows]) for column in self.known}
        for column in sorted(self.numbers):
            try:
                block[column] = self._parsed(column, [row[column] for row in rows])
            except _BadCell as bad:
                place = f"{self.table.path}, line {lines[bad.row]}"
                name, cell = self.wanted.names[column] or f"column {column + 1}", rows[bad.row][column].strip()[:60]
                if column in self.wanted.numbers:
                    raise AptuiError(f"{place}: {name} is {cell!r}, {bad.advice}.") from None
                log.warning("%s: %s is %r, not a number, so that column is left out.", place, name, cell)
                self.numbers.remove(column)
        return block

    def _rows(self, content: bytes, first_line: int) -> tuple[list[int], list[list[str]]]:
        """The lines and cells of the rows that hold data, each as wide as the header."""
        width, first_name = len(self.wanted.names), self.wanted.names[0]
        lines, rows = [], []
        try:
            for line, cells in records(content.decode(errors="replace"), self.table.separator, first_line, strict=True):
                if len(cells) != width or cells[0][:1] in "#`" or cells[0] == first_name:
                    if self._is_aside(cells):
                        continue
                    if any(cell.strip() for cell in cells[width:]):
                        raise AptuiError(
                            f"{self.table.path}, line {line} has {len(cells)} cells, but the table has {width} "
                            f"columns. Put quotes round any cell that holds a {self.table.separator!r}."
                        )
                    cells += [""] * (width - len(cells))
                lines.append(line)
                rows.append(cells)
        except csv.Error as error:
            place = f"{self.table.path}, line {error.args[0]}"
            raise AptuiError(f"{place} cannot be split into cells. Check its quotes and its line end.") from None
        return lines, rows

    def _is_aside(self, cells: list[str]) -> bool:
        """Whether a row is blank, a comment, or the header again."""
        first = cells[0].strip(" \x1a") if cells else ""
        if len(cells) <= 1 and not first:
            return True
        if first.startswith(("#", "```")):
            return 0 not in self.known or not any(
                cell.strip() for n in self.wanted.numbers for cell in cells[n : n + 1]
            )
        return bool(first) and [cell.strip() for cell in cells] == list(self.wanted.names)

    def _parsed(self, column: int, cells: list[str]) -> Floats:
        if self.mark != ",":
            try:
                return np.array([cell or "nan" for cell in cells], dtype=np.float64)
            except ValueError:
                pass
        parse = parse_time if column == self.wanted.time else parse_number
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell, self.mark)
            except AmbiguousNumber:
                advice = "which may or may not mark thousands. Save numbers with a decimal point and no other mark"
                raise _BadCell(cells.index(cell), advice) from None
            except ValueError:
                kind = "seconds, 12:30:05.5 or 2024-01-31 12:30:05.5" if parse is parse_time else "a number"
                raise _BadCell(cells.index(cell), f"not {kind}. Correct it, or leave the cell empty") from None
        return np.array([values[cell] for cell in cells], dtype=np.float64)

    def _coded(self, column: int, cells: list[str]) -> Codes:
        """Texts that look the same get the same code."""
        known, codes = self.known[column], {}
        for cell in dict.fromkeys(cells):
            text = unicodedata.normalize("NFC", unguarded(cell))
            codes[cell] = known.setdefault(text.replace("\xa0", " "), (len(known), text))[0]
        return np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))


class _BadCell(Exception):
    def __init__(self, row: int, advice: str) -> None:
        self.row, self.advice = row, advice
