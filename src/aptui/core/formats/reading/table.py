"""A text table before its meaning is known: its separator, its first rows, and the rest in blocks."""

import codecs
import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.files import read_text
from aptui.core.formats.reading.numerals import looks_numeric

log = logging.getLogger(__name__)

LARGEST_FILE = 2 * 10**9
"""Bytes. 100,000 takes at full precision fill about a third of this."""

MOST_ROWS = 30_000_000
"""About four times the rows of 100,000 takes."""

MOST_COLUMNS = 20_000
"""Motive gives each unlabelled marker three columns, which can add up to thousands."""

HEAD_ROWS = 100
"""The header is looked for in this many rows."""

_HEAD_BYTES, _TAIL_BYTES, _PIECE_BYTES = 1 << 21, 1 << 15, 1 << 18
_LONGEST_QUOTE = 1000  # Lines. A quote that stays open for longer was a stray character.
_BINARY = re.compile(rb"\0\0\0|\A(PK\x03|\x89|\xd0\xcf|\x1f\x8b)")  # Zip and xlsx, HDF5, xls, gzip.
_JSON = re.compile(rb'[\s\[]*\{\s*"')
_TOTALS = re.compile(rb'"?(totals?|sum|average|mean)"?[\t;|, ]', re.IGNORECASE)
_SEPARATORS = "\t;|, "  # In order of preference, since a comma or a space may also stand inside a cell.
_ROWS_TO_SNIFF = 5
_EXPORT = "Export it as CSV or TRC."
_REMEDIES = {
    ".sqlite": "For a project's takes, give the project's folder.",
    **dict.fromkeys((".mp4", ".mov", ".mkv", ".avi"), "Follow the objects in a video with 'aptui track' first."),
}


class NotATable(AptuiError):
    """A file that holds no positions at all, unlike a table of positions with a fault in it."""


@dataclass(frozen=True)
class Row:
    """A row that is not empty: its trimmed cells, and the line on which it starts, from 1."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """`head` is the first rows. `recoded` is the file as UTF-8 with line feeds, if it is not that already.

    A large file is never in memory as a whole unless it had to be recoded.
    """

    path: Path
    recoded: bytes | None
    separator: str
    head: list[Row]

    def blocks(self, first_line: int, sizes: Iterable[int]) -> Iterator[tuple[int, bytes, int]]:
        """One or more blocks of whole records, of about these sizes: first line, bytes, and how many bytes remain."""
        with _opened(self.path) if self.recoded is None else io.BytesIO(self.recoded) as file:
            stop = self._end_of_data(file)
            file.seek(0)
            file.seek(len(codecs.BOM_UTF8) if file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else 0)
            for _ in range(first_line - 1):
                file.readline()
            for size in sizes:
                block = _whole_records(file, size, stop)
                remaining = max(stop - file.tell(), 0) if block else 0
                yield first_line, _spaced(block) if self.separator == " " else block, remaining
                if not remaining:
                    return
                first_line += _count_lines(block)

    def _end_of_data(self, file: BinaryIO) -> int:
        """The offset of a last row of totals, as a spreadsheet adds, or else the size."""
        start = file.seek(max(file.seek(0, io.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
        *_, before, last = b"", b"", *tail.rstrip().rsplit(b"\n", 2)
        if not _TOTALS.match(last) or _TOTALS.match(before):
            return start + len(tail)
        log.info("%s: the last row is a total, and is left out.", self.path)
        return start + tail.rindex(last)


def open_table(path: Path) -> Table:
    """Find a table's encoding, line ends and separator, and read its first rows."""
    if path.exists() and not path.is_file():
        raise AptuiError(f"{path} is a pipe or a device, which cannot be read twice. Save the table as a file.")
    with _opened(path) as file:
        if file.seek(0, io.SEEK_END) > LARGEST_FILE:
            raise AptuiError(f"{path} is over {LARGEST_FILE / 1e9:g} GB, which is the limit. Split it into parts.")
        file.seek(0)
        start = file.read(_HEAD_BYTES)
        if _BINARY.search(start[:64]):
            raise NotATable(f"{path} is not a text table. {_REMEDIES.get(path.suffix.lower(), _EXPORT)}")
        if _JSON.match(start):
            if b'"aptui model"' in start[:64]:
                raise NotATable(f"{path} is a model, not a table of motions. Check the order of the arguments.")
            raise NotATable(f"{path} is JSON, not a table. Export it as CSV.")
        rest = iter(partial(file.read, _PIECE_BYTES), b"")
        as_it_is = b"\0" not in start[:4] and not _has_bare_returns(start) and _is_utf8(path, chain([start], rest))
    recoded = None if as_it_is else _recoded(path)
    lines = (recoded or start)[:_HEAD_BYTES].split(b"\n", 2 * HEAD_ROWS)[: 2 * HEAD_ROWS]
    start = b"\n".join(lines).removeprefix(codecs.BOM_UTF8)
    separator = _separator(start)
    head = list(islice(_rows(start, separator), HEAD_ROWS))
    if not head:
        raise NotATable(f"{path} has no rows that can be read. Check that it was saved completely, as CSV.")
    if max(len(row.cells) for row in head) > MOST_COLUMNS:
        raise AptuiError(f"{path} has over {MOST_COLUMNS:,} columns, which is the limit. Export fewer points.")
    return Table(path, recoded, separator, head)


def records(text: str, separator: str, first_line: int = 1, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line, and its cells. A record that cannot be split raises csv.Error(line)."""
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + first_line
    except csv.Error as error:
        raise csv.Error(line) from error


def _rows(lines: bytes, separator: str) -> Iterator[Row]:
    text = (_spaced(lines) if separator == " " else lines).decode(errors="ignore")
    try:
        for line, cells in records(text, separator):
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed) and not trimmed[0].startswith("```"):
                yield Row(line, trimmed)
    except csv.Error:
        return  # The fault is reported, with its line, when the rows are read.


def _spaced(lines: bytes) -> bytes:
    """Among columns that are lined up with spaces, a tab is one more."""
    return lines.replace(b"\t", b" ")


def _separator(start: bytes) -> str:
    """The separator that sets the most numbers apart in the last rows of the head."""
    lines = [line for line in start.split(b"\n") if line.strip(f"{_SEPARATORS}\r".encode())]
    sample = b"\n".join(lines[-_ROWS_TO_SNIFF:])

    def merit(separator: str) -> tuple[int, int]:
        rows = [row.cells for row in _rows(sample, separator) if len(row.cells) > 1]
        return sum(looks_numeric(cell) for cells in rows for cell in cells), len(rows)

    return max((separator for separator in _SEPARATORS if separator.encode() in sample), key=merit, default=",")


def _whole_records(file: BinaryIO, size: int, stop: int) -> bytes:
    """About `size` bytes, up to a line end that is outside quotes."""
    start = file.tell()
    file.seek(min(start + size, max(stop - 1, start)))
    file.readline()
    end = min(file.tell(), stop)
    file.seek(start)
    parts = [file.read(max(end - start, 0))]
    quotes = parts[0].count(b'"') if b'"' in parts[0] else 0
    while quotes % 2 and len(parts) < _LONGEST_QUOTE and file.tell() < stop:
        parts.append(file.readline())
        quotes += parts[-1].count(b'"')
    return b"".join(parts)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise AptuiError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _has_bare_returns(start: bytes) -> bool:
    return b"\r" in start and bool(re.search(rb"\r[^\n]", re.sub(rb'"[^"]*"', b"_", start)))


def _is_utf8(path: Path, pieces: Iterable[bytes]) -> bool:
    """It also refuses too many rows, before any is parsed."""
    decoder, lines = codecs.getincrementaldecoder("utf-8")(), 0
    try:
        for piece in pieces:
            decoder.decode(piece)
            _check_rows(path, lines := lines + _count_lines(piece))
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _recoded(path: Path) -> bytes:
    content = read_text(path).encode()
    if _has_bare_returns(content[:_HEAD_BYTES]):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    _check_rows(path, content.count(b"\n"))
    return content


def _check_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise AptuiError(f"{path} has over {MOST_ROWS:,} rows, which is the limit. Split it into parts.")


def _count_lines(piece: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
