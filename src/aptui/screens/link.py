"""The way to the terminal, which may be slow, stalled or gone.

Textual repaints whatever might have changed (the whole screen, for a dialog), and waits while the terminal does.
A `Link` stands between them: it never waits, and sends only the cells that differ from what the terminal shows.
"""

import io
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes

_TOKENS = re.compile(
    r"\x1b\[([\d;]*)m|([^\x00-\x1f]+)|\x1b\[(\d+);(\d+)H|(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\].*?(?:\a|\x1b\\)|[\x00-\x1f])"
)
_COLOURS = re.compile(r"(?<!\d)(?:[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+)")
_ENTER, _LEAVE = "\x1b[?1049h", "\x1b[?1049l"  # the alternate screen
_BEGIN, _END = "\x1b[?2026h", "\x1b[?2026l"  # an update that is shown all at once
_LAST_WORDS = 2.0  # seconds for which a stalled terminal may hold up the exit


class _Pen(NamedTuple):
    """The parameters of an SGR sequence, by what they set."""

    attributes: str = ""
    ink: str = "39"
    paper: str = "49"


_Cell = tuple[str, _Pen]
"""The text is empty in the second half of a wide character."""


@lru_cache(8192)
def _pen(parameters: str) -> _Pen:
    pen = _Pen()
    for code in _COLOURS.findall(parameters):
        number = int(code.partition(";")[0])
        if number // 10 in (3, 9) and number > 9:
            pen = pen._replace(ink=code)
        elif number // 10 in (4, 10):
            pen = pen._replace(paper=code)
        elif number:
            pen = pen._replace(attributes=f"{pen.attributes};{code}")
    return pen


def _change(old: _Pen | None, new: _Pen) -> str:
    if old is None or old.attributes != new.attributes:
        return f"\x1b[0{new.attributes};{new.ink};{new.paper}m"
    return f"\x1b[{';'.join(code for code, before in zip(new, old, strict=True) if code != before)}m"


@lru_cache(4096)
def _cells(text: str, pen: _Pen) -> tuple[_Cell, ...]:
    if text.isascii() or all(cell_len(character) == 1 for character in set(text)):
        blank = " ", pen if pen.attributes else pen._replace(ink="")
        return tuple(blank if character == " " else (character, pen) for character in text)
    spans, _ = split_graphemes(text)
    return tuple((part, pen) for start, end, width in spans for part in (text[start:end], "")[:width])


class Link(io.TextIOBase):
    """A text file over a terminal's descriptor. Outside the alternate screen, it passes everything on as it is.

    `when_lost` is called, on the link's own thread, if the terminal can no longer be written to.
    """

    encoding = "utf-8"

    def __init__(self, descriptor: int) -> None:
        self.when_lost: Callable[[], object] = lambda: None
        self._descriptor = descriptor
        self._changed = threading.Condition()
        self._commands: list[str] = []
        self._wanted: dict[int, dict[int, _Cell]] = defaultdict(dict)
        self._shown: dict[int, dict[int, _Cell]] = defaultdict(dict)
        self._x, self._y, self._pen = 1, 1, _Pen()
        self._drawing = self._synchronised = self._due = self._closing = False
        self._sender = threading.Thread(target=self._send, name="terminal", daemon=True)
        self._sender.start()

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        with self._changed:
            for token in _TOKENS.finditer(text):
                style, characters, y, x, command = token.groups()
                if command or not self._drawing:
                    self._command(token[0])
                elif characters:
                    cells = _cells(characters, self._pen)
                    self._wanted[self._y].update(enumerate(cells, self._x))
                    self._x += len(cells)
                elif y:
                    self._x, self._y = int(x), int(y)
                else:
                    self._pen = _pen(style)
            self._due = True
            self._changed.notify()
        return len(text)

    def repaint(self) -> None:
        """Send every cell again, since a resize or another program has changed what the terminal shows."""
        with self._changed:
            for y, row in self._shown.items():
                self._wanted[y] = row | self._wanted[y]
            self._shown.clear()
            self._due = True
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._sender.join(_LAST_WORDS)
        super().close()

    def _command(self, command: str) -> None:
        if command in (_ENTER, _LEAVE):
            self._drawing = command == _ENTER
            self._wanted.clear()
            self._shown.clear()
        if command in (_BEGIN, _END):
            self._synchronised = True
        elif not (self._drawing and (command == "\n" or (command == "\a" and command in self._commands))):
            self._commands.append(command)

    def _send(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._due or self._closing)
                    if not self._due:
                        return
                    data = ("".join(self._commands) + self._difference()).encode(errors="replace")
                    self._commands, self._due = [], False
                while data:
                    data = data[os.write(self._descriptor, data) :]
        except OSError:
            self.when_lost()

    def _difference(self) -> str:
        columns, lines = os.get_terminal_size(self._descriptor)
        parts: list[str] = []
        held: _Pen | None = None
        for y, row in sorted(self._wanted.items()):
            shown, cursor = self._shown[y], 0
            changed = {x - (not cell[0]) for x, cell in row.items() if shown.get(x) != cell}
            shown.update(row)
            for x in sorted(changed):
                text, pen = shown.get(x, ("", _Pen()))
                if not text or (columns and (x > columns or y > lines)):  # 0 columns: the size is unknown
                    continue
                if x != cursor:
                    parts.append(f"\x1b[{x}G" if cursor else f"\x1b[{y};{x}H")
                pen = pen if pen.ink else pen._replace(ink=held.ink if held else "39")
                parts.append(text if pen == held else _change(held, pen) + text)
                # Terminals disagree on the width of clusters, so the cursor is placed afresh after one.
                held, cursor = pen, x + 1 if len(text) == 1 and cell_len(text) == 1 else 0
        self._wanted.clear()
        if not parts:
            return ""
        drawn = f"{''.join(parts)}\x1b[m\x1b[{self._y};{self._x}H"
        return _BEGIN + drawn + _END if self._synchronised else drawn
