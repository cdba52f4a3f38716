"""Text for people to read."""

import re

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """A user's text on one line, without characters that a terminal would obey."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def counted(count: int, noun: str) -> str:
    """For example "1 take" or "1,200 takes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_order(name: str) -> list[str | int]:
    """A key that sorts take2 before take10, in any case."""
    return [int(part) if odd % 2 else part.casefold() for odd, part in enumerate(re.split(r"(\d+)", name))]
