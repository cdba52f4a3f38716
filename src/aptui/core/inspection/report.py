"""What an inspection finds."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Inspection:
    """`kind` is "video", "stream", "rig", "object", "table", "model" or "project".

    `facts` and each of `parts` (its cameras, actions and so on) map names to values that JSON can hold; None is
    unknown. `problems` are whole sentences.
    """

    kind: str
    facts: Mapping[str, object]
    parts: Sequence[Mapping[str, object]] = ()
    problems: list[str] = field(default_factory=list)


@contextmanager
def logged_warnings() -> Iterator[list[str]]:
    """The warnings that the library logs on this thread, which is how its readers report what they repair."""
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                messages.append(record.getMessage())

    thread, log, collector = threading.get_ident(), logging.getLogger("aptui.core"), Collector(logging.WARNING)
    log.addHandler(collector)
    try:
        yield messages
    finally:
        log.removeHandler(collector)
