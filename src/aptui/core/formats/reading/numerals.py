"""Numbers and times as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime

MISSING = frozenset({"", "-", "--", "?", "na", "n/a", "nan", "-nan", "null", "none", "#n/a"})

_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*\d|\d|\d+\.|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_ONE_GROUP = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in ".,"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")
_CLOCK = re.compile(r"(?:(\d+):)?(\d{1,2}):(\d\d(?:[.,]\d+)?)")


class AmbiguousNumber(ValueError):
    """A number such as 1,234 in a table that does not show whether that is a thousand or one."""


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark before the decimals in these cells: "." or ",", or "" if they do not show."""
    written = list(cells)
    for mark, other in (",.", ".,"):
        last = (cell for cell in written if cell.count(mark) == 1 and cell.rfind(mark) > cell.rfind(other))
        if any(looks_numeric(cell) and not _ONE_GROUP[mark].fullmatch(cell) for cell in last):
            return mark
    return "," if separator == ";" and any("," in cell for cell in written) else ""


def parse_number(cell: str, mark: str) -> float:
    """The value of a cell in a table with this decimal mark, NaN if it is missing, or a ValueError."""
    text = (cell if cell.isascii() else unicodedata.normalize("NFKC", cell)).strip().replace("\u2212", "-")
    if text.lower() in MISSING:
        return float("nan")
    if _ONE_GROUP[","].fullmatch(text):
        if not mark:
            raise AmbiguousNumber(cell)
        return float(text.replace(",", "." if mark == "," else ""))
    if _ONE_GROUP["."].fullmatch(text):
        if mark == ",":
            raise AmbiguousNumber(cell)
        return float(text)
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", "."))


def parse_time(cell: str, mark: str) -> float:
    """Like `parse_number`, and also seconds for 01:02:03.5, or since 1970 for an ISO date (UTC unless it says)."""
    try:
        return parse_number(cell, mark)
    except AmbiguousNumber:
        raise
    except ValueError:
        if clock := _CLOCK.fullmatch(cell.strip()):
            return float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + float(clock[3].replace(",", "."))
        moment = datetime.fromisoformat(cell.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
