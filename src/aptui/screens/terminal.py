"""Taking over the terminal, and keeping other libraries' output off it."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import NamedTuple

from textual import constants
from textual.notifications import SeverityLevel

from aptui.screens.link import Link


class Terminal(NamedTuple):
    link: Link
    log: Path


@contextmanager
def own_terminal() -> Iterator[Terminal]:
    """FFmpeg and libjpeg write to descriptor 2, where Textual draws. Give Textual a link, and them a private log."""
    if "ESCDELAY" not in os.environ:  # SSH delivers a key's sequence whole, so a lone Esc need not wait for more
        constants.ESCAPE_DELAY = 0  # type: ignore[misc]
    before, standard_error = (sys.stderr, sys.__stderr__), os.dup(2)
    descriptor, name = mkstemp(".log", "aptui-")
    os.dup2(descriptor, 2)
    os.close(descriptor)
    terminal = Terminal(Link(sys.stdout.fileno()), Path(name))
    sys.stderr = sys.__stderr__ = terminal.link  # type: ignore[misc, assignment]
    try:
        yield terminal
    finally:
        terminal.link.close()
        if not os.fstat(2).st_size:
            terminal.log.unlink(missing_ok=True)
        os.dup2(standard_error, 2)
        os.close(standard_error)
        sys.stderr, sys.__stderr__ = before  # type: ignore[misc]


class Notices(logging.Handler):
    """Shows what the library logs. The traceback of a bug goes to descriptor 2, which leads to `log` if given."""

    def __init__(self, say: Callable[[str, SeverityLevel], None], log: Path | None) -> None:
        super().__init__()
        self._say, self._where = say, f" The details are in {log}." if log else ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            os.write(2, f"{self.format(record)}\n".encode(errors="replace"))
            self._say(record.getMessage() + self._where, "error")
        else:
            self._say(record.getMessage(), "warning" if record.levelno >= logging.WARNING else "information")
