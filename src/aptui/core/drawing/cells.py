"""Text as a terminal lays it out: one cell a character, two for a wide one."""

# ruff: noqa: RUF001
import unicodedata
from functools import lru_cache

from aptui.core.text import printable

BRAILLE = 0x2800
"""The blank braille pattern. Adding a byte raises its dots."""

_LOOKALIKES = {
    "-": "─━┄┅┈┉╌╍═╴╶╸╺╼╾▔–—−‐",
    "|": "│┃┆┇┊┋╎╏║╵╷╹╻╽╿▏▎▍▌▋▊▉▐▕",
    "_": "▁▂▃▄",
    "#": "█▓▒▀▅▆▇■◼",
    ">": "▶▸►▷→⇒➜❯›»⏵",
    "<": "◀◂◄◁←⇐❮‹«⏎↵",
    "^": "▲▴△↑⇧",
    "v": "▼▾▽↓",
    "*": "●•◆★✱◉⬤🔎",
    "o": "○◯◇□°⭘øº",
    "+": "✓✔±",
    "x": "✗✘×╳",
    ".": "·…░⋯",
    "'": "‘’′",
    '"': "“”″",
    "/": "╱÷",
    "\\": "╲",
    "~": "≈",
    "!": "⚠",
    "=": "⏸≡",
    "@": "↺↻",
    "u": "µ",
    "s": "ßσ",
    "l": "ł",
    "L": "Ł",
    "O": "Ø",
}
_PLAIN = {fancy: plain for plain, group in _LOOKALIKES.items() for fancy in group}
_UPPER_DOTS, _LOWER_DOTS = 0x1B, 0xE4


def width_of(character: str) -> int:
    """How many cells a character takes: 0, 1 or 2."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


@lru_cache(4096)
def _ascii_character(character: str) -> str:
    code = ord(character)
    if character in _PLAIN:
        plain = _PLAIN[character]
    elif BRAILLE <= code <= BRAILLE + 0xFF:
        plain = " '.:"[bool(code & _UPPER_DOTS) + 2 * bool(code & _LOWER_DOTS)]
    elif unicodedata.name(character, "").startswith(("BOX DRAWINGS", "QUADRANT")):
        plain = "+"
    else:
        plain = unicodedata.normalize("NFKD", character)[0]
    return (plain if plain.isascii() else "?") * width_of(character)


def to_ascii(text: str) -> str:
    """The nearest ASCII text of the same width. What has no lookalike becomes "?"."""
    return text if text.isascii() else "".join(map(_ascii_character, text))


def cells(text: str, limit: int | None = None) -> list[str]:
    """A user's text, one item a cell, cut to `limit` cells with an ellipsis.

    A wide character is followed by an empty item, and an accent stays with its letter.
    """
    found: list[str] = []
    for character in unicodedata.normalize("NFC", printable(text)):
        if width := width_of(character):
            found += [character, ""][:width]
        elif found and unicodedata.category(character) != "Cf" and "VARIATION" not in unicodedata.name(character, ""):
            found[-1 if found[-1] else -2] += character
    if limit is None or len(found) <= limit:
        return found
    kept = limit - 1 if found[limit - 1] else limit - 2
    return [*found[:kept], "…"]
