"""Keeping other libraries' output off the screen."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from textual.notifications import SeverityLevel


def log_path() -> Path:
    return Path(gettempdir()) / f"aptui-{os.getpid()}.log"


@contextmanager
def native_output_logged() -> Iterator[None]:
    """FFmpeg and libjpeg write to descriptor 2, where Textual draws. Give Textual a copy, and them a log."""
    before = sys.stderr, sys.__stderr__
    terminal = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="replace")
    with log_path().open("x") as log:
        os.dup2(log.fileno(), 2)
    sys.stderr = sys.__stderr__ = terminal  # type: ignore[misc]
    try:
        yield
    finally:
        os.dup2(terminal.fileno(), 2)
        sys.stderr, sys.__stderr__ = before  # type: ignore[misc]
        with suppress(OSError):  # the connection has dropped
            terminal.close()
        if not log_path().stat().st_size:
            log_path().unlink()


class Notices(logging.Handler):
    """Shows what the library logs. The traceback of a bug goes to the log file."""

    def __init__(self, say: Callable[[str, SeverityLevel], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            os.write(2, f"{self.format(record)}\n".encode(errors="replace"))
            self._say(f"{record.getMessage()} The details are in {log_path()}.", "error")
        else:
            self._say(record.getMessage(), "warning" if record.levelno >= logging.WARNING else "information")
